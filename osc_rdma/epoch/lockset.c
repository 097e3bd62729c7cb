#include "epoch/lockset.h"

/* The first timeout for the other locks, in nanoseconds. It doubles with each try. If the first
 * lock took longer than that, the others will too, and the timeout grows faster, by up to
 * FASTEST_GROWTH. */
enum {
    FIRST_TIMEOUT = RX_LOCK_MOMENT / 4,
    FASTEST_GROWTH = 32
};

#define LAST_TIMEOUT (UINT64_C(1000) * UINT32_MAX) /* all that a record can ask for */

static rx_status ask(rx_lock_request *request, uint64_t timeout)
{
    request->held =
        rx_sync_lock_at_once(request->peer, request->word, request->holder) ? request->holder : 0;
    if (request->held)
        return RX_OK;
    rx_lock_attempt attempt = {
        .holder = request->holder, .timeout = timeout, .barges = request->barges};
    return rx_sync_of(request->peer)->lock(request->peer, request->word, attempt, &request->held);
}

/* Asks for the locks that are not held yet. Those that go by message are all under way at once.
 * Sets `*missed` to the index of one that was not granted in time. */
static rx_status ask_for_the_rest(rx_lock_request *lock_requests, int count, uint64_t timeout,
                                  int *missed)
{
    rx_status status = RX_OK;
    *missed = RX_ALL_ALIKE;
    for (int i = 0; !status && *missed == RX_ALL_ALIKE && i < count; i++) {
        if (!lock_requests[i].held)
            status = ask(&lock_requests[i], timeout);
        if (!rx_sync_of(lock_requests[i].peer)->asynchronous && !lock_requests[i].held)
            *missed = i;
    }
    bool all_asked = *missed == RX_ALL_ALIKE;
    for (int i = 0; i < count; i++) {
        if (!rx_sync_of(lock_requests[i].peer)->asynchronous)
            continue;
        status = rx_first_error(status, rx_sync_wait_for_grant(lock_requests[i].peer));
        if (all_asked && !lock_requests[i].held)
            *missed = i;
    }
    return status;
}

static rx_status release(rx_lock_request *lock_requests, int count)
{
    rx_status status = RX_OK;
    for (rx_lock_request *request = lock_requests; request < lock_requests + count; request++) {
        if (request->held)
            status = rx_first_error(
                status,
                rx_sync_of(request->peer)->unlock(request->peer, request->word, request->held));
        request->held = 0;
        status = rx_first_error(status, rx_sync_drain_sends(request->peer));
    }
    return status;
}

static bool holds_all(const rx_lock_request *lock_requests, int count)
{
    while (count && lock_requests[count - 1].held == lock_requests[count - 1].holder)
        count--;
    return !count;
}

rx_status rx_lockset_take(rx_lock_request *lock_requests, int count, int first)
{
    for (uint64_t timeout = FIRST_TIMEOUT;; timeout = rx_min(2 * timeout, LAST_TIMEOUT)) {
        rx_status status = RX_OK;
        if (first != RX_ALL_ALIKE) {
            uint64_t start = timeout > FIRST_TIMEOUT ? rx_nanoseconds() : 0;
            status = ask(&lock_requests[first], 0);
            status = rx_first_error(status, rx_sync_wait_for_grant(lock_requests[first].peer));
            uint64_t waited = start ? rx_min(2 * (rx_nanoseconds() - start), LAST_TIMEOUT) : 0;
            timeout = rx_max(timeout, rx_min(waited, FASTEST_GROWTH * timeout));
        }
        if (!status)
            status = ask_for_the_rest(lock_requests, count, timeout, &first);
        if (!status && first == RX_ALL_ALIKE) {
            RX_ASSERT(holds_all(lock_requests, count));
            return RX_OK;
        }
        status = rx_first_error(status, release(lock_requests, count));
        if (status)
            return status;
    }
}
