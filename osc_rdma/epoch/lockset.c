#include "epoch/lockset.h"

/* In nanoseconds. The time doubles with each try. If the first lock took longer than that, the
 * others will too, and it grows faster. */
enum {
    FIRST_TIMEOUT = RX_LOCK_MOMENT / 4,
    FASTEST_GROWTH = 32
};

#define LAST_TIMEOUT (UINT64_C(1000) * UINT32_MAX) /* all that a record can ask for */

static rx_status ask(rx_claim *claim, uint64_t timeout)
{
    claim->held = rx_sync_lock_at_once(claim->peer, claim->word, claim->holder) ? claim->holder : 0;
    if (claim->held)
        return RX_OK;
    rx_lock_attempt attempt = {
        .holder = claim->holder, .timeout = timeout, .barges = claim->barges};
    return rx_sync_of(claim->peer)->lock(claim->peer, claim->word, attempt, &claim->held);
}

/* The asynchronous ones are all under way at once. Sets `*missed` to one that is not held. */
static rx_status ask_for_the_rest(rx_claim *claims, int count, uint64_t timeout, int *missed)
{
    rx_status status = RX_OK;
    *missed = RX_ALL_ALIKE;
    for (int i = 0; !status && *missed == RX_ALL_ALIKE && i < count; i++) {
        if (!claims[i].held)
            status = ask(&claims[i], timeout);
        if (!rx_sync_of(claims[i].peer)->asynchronous && !claims[i].held)
            *missed = i;
    }
    bool all_asked = *missed == RX_ALL_ALIKE;
    for (int i = 0; i < count; i++) {
        if (!rx_sync_of(claims[i].peer)->asynchronous)
            continue;
        status = rx_first_error(status, rx_sync_confirm(claims[i].peer));
        if (all_asked && !claims[i].held)
            *missed = i;
    }
    return status;
}

static rx_status release(rx_claim *claims, int count)
{
    rx_status status = RX_OK;
    for (rx_claim *claim = claims; claim < claims + count; claim++) {
        if (claim->held)
            status = rx_first_error(
                status, rx_sync_of(claim->peer)->unlock(claim->peer, claim->word, claim->held));
        claim->held = 0;
        status = rx_first_error(status, rx_sync_depart(claim->peer));
    }
    return status;
}

static bool holds_all(const rx_claim *claims, int count)
{
    while (count && claims[count - 1].held == claims[count - 1].holder)
        count--;
    return !count;
}

rx_status rx_lockset_take(rx_claim *claims, int count, int first)
{
    for (uint64_t timeout = FIRST_TIMEOUT;; timeout = rx_min(2 * timeout, LAST_TIMEOUT)) {
        rx_status status = RX_OK;
        if (first != RX_ALL_ALIKE) {
            uint64_t start = timeout > FIRST_TIMEOUT ? rx_nanoseconds() : 0;
            status = ask(&claims[first], 0);
            status = rx_first_error(status, rx_sync_confirm(claims[first].peer));
            uint64_t waited = start ? rx_min(2 * (rx_nanoseconds() - start), LAST_TIMEOUT) : 0;
            timeout = rx_max(timeout, rx_min(waited, FASTEST_GROWTH * timeout));
        }
        if (!status)
            status = ask_for_the_rest(claims, count, timeout, &first);
        if (!status && first == RX_ALL_ALIKE) {
            RX_ASSERT(holds_all(claims, count));
            return RX_OK;
        }
        status = rx_first_error(status, release(claims, count));
        if (status)
            return status;
    }
}
