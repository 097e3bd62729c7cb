#include "host/progress.h"

#include <sched.h>

#include "core/defer.h"
#include "host/hot_socket.h"
#include "host/sockets.h"
#include "host/thread.h"
#include "host/vigil.h"
#include "host/watchdog.h"

/* A wait this long may be for a process that needs our core, whether or not Open MPI knows that
 * the node is oversubscribed. */
enum {
    TURNS_BEFORE_YIELD = 1024,
    TURNS_BETWEEN_YIELDS = 16
};

enum {
    POLL_NANOSECONDS = 4000,
    QUIET_POLL_NANOSECONDS = 32000,
    QUIET_SHARE = 16, /* the interval is at most this part of the time since the last message */
    OVERDUE_NANOSECONDS = 250000,
    ASKS_IN_A_TIGHT_LOOP = 8
};

static rx_mutex mutex;
static unsigned holders;

rx_word rx_callback_passes, rx_arrivals;

static int on_progress(void)
{
    rx_tally(&rx_callback_passes, 1);
    rx_thread_note(&rx_thread_signs.polled);
    if (atomic_load_explicit(&rx_watchdog_is_set, memory_order_relaxed))
        rx_watchdog_feed(rx_nanoseconds());
    rx_sockets_serve();
    rx_hot_socket_tend();
    return rx_defer_run_with_errand();
}

void rx_progress_hold(void)
{
    rx_mutex_enter(&mutex);
    if (holders++ == 0)
        opal_progress_register(on_progress);
    rx_mutex_leave(&mutex);
}

void rx_progress_release(void)
{
    rx_hot_socket_cool();
    rx_mutex_enter(&mutex);
    if (--holders == 0)
        opal_progress_unregister(on_progress);
    rx_mutex_leave(&mutex);
}

static void run_host_progress(void)
{
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    RX_ASSERT_OUTSIDE(RX_IN_CALLBACK);
    rx_defer_bar_errands(1);
    opal_progress();
    rx_defer_bar_errands(-1);
}

void rx_pause(unsigned *turns)
{
    rx_tally(&rx_pauses, 1);
    run_host_progress();
    if (++*turns > TURNS_BEFORE_YIELD && *turns % TURNS_BETWEEN_YIELDS == 0)
        sched_yield();
}

static bool poll_after(uint64_t nanoseconds)
{
    static rx_word last;
    if (rx_nanoseconds() < atomic_load_explicit(&last, memory_order_relaxed) + nanoseconds)
        return false;
    run_host_progress();
    atomic_store_explicit(&last, rx_nanoseconds(), memory_order_relaxed);
    return true;
}

/* Statistics, which racing threads may get wrong. */
static struct {
    rx_word arrivals, since, interval;
} quiet;

static void note_quiet(void)
{
    uint64_t now = rx_nanoseconds(), arrivals = rx_arrivals;
    if (arrivals != quiet.arrivals) {
        quiet.arrivals = arrivals;
        quiet.since = now;
    }
    quiet.interval = rx_min((now - quiet.since) / QUIET_SHARE, QUIET_POLL_NANOSECONDS);
}

bool rx_poll_if_due(bool sees_requests)
{
    static rx_word early_asks;
    if (!poll_after(rx_max(POLL_NANOSECONDS, sees_requests ? quiet.interval : 0)))
        return rx_tally(&early_asks, 1) >= ASKS_IN_A_TIGHT_LOOP;
    atomic_store_explicit(&early_asks, 0, memory_order_relaxed);
    if (sees_requests)
        note_quiet();
    return false;
}

void rx_poll_if_overdue(void)
{
    poll_after(OVERDUE_NANOSECONDS);
}
