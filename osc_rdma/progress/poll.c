#include "progress/poll.h"

#include <sched.h>

#include "progress/defer.h"
#include "progress/pace.h"
#include "progress/sources.h"

static rx_mutex mutex;
static unsigned holders;
static rx_pace pace;

rx_word rx_callback_passes, rx_arrivals;
void (*rx_progress_now_and_then)(void);

static uint64_t begin_pass(void)
{
    uint64_t now = rx_nanoseconds();
    rx_set(&rx_signs.pass_time, now);
    if (rx_sign_take(&rx_signs.traffic))
        rx_pace_note_traffic(&pace, now);
    return now;
}

static int look_at_sources(void)
{
    rx_sign_set(&rx_signs.polled);
    if (!rx_source_count)
        return 0;
    uint64_t begin = begin_pass(), end = begin;
    rx_pass pass = rx_pace_enter(&pace, begin);
    if (pass.is_polling)
        rx_thread_stand_down();
    if (!pass.looks)
        pass.looks = atomic_load_explicit(&rx_sources_are_cheap, memory_order_relaxed);
    int events = 0;
    for (unsigned look = 0; look < pass.looks && !events; look++)
        events = rx_sources_look();
    if (pass.looks > 1 || events) {
        end = rx_nanoseconds();
        rx_pace_leave(&pace, end);
    }
    rx_launches_note_pass(&rx_thread_launches, begin, end);
    return events > 0 ? events : 0;
}

/* An open batch leaves first, since the looks may be for its answer. */
static int take_pass(int (*run_deferred_work)(void))
{
    int events = run_deferred_work(), arrivals = look_at_sources();
    return events + arrivals + (arrivals ? rx_defer_run() : 0);
}

static int on_progress(void)
{
    RX_EXCLUDE_THREAD();
    if (RX_UNLIKELY(rx_tally(&rx_callback_passes, 1) % RX_PASSES_BETWEEN_REQUEST_CHECKS == 0) &&
        rx_progress_now_and_then)
        rx_progress_now_and_then();
    return take_pass(rx_defer_run_with_blocking_work);
}

void rx_poll_own(void)
{
    RX_EXCLUDE_THREAD();
    take_pass(rx_defer_run);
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
    rx_mutex_enter(&mutex);
    if (--holders == 0)
        opal_progress_unregister(on_progress);
    rx_mutex_leave(&mutex);
}

static void run_ompi_progress(void)
{
    RX_EXCLUDE_THREAD();
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    RX_ASSERT_OUTSIDE(RX_IN_CALLBACK);
    rx_defer_bar_blocking_work(1);
    opal_progress();
    rx_defer_bar_blocking_work(-1);
}

void rx_pause(unsigned *turns)
{
    RX_EXCLUDE_THREAD();
    rx_thread_stand_down();
    if (++*turns % RX_OMPI_TURN && rx_source_count && rx_pace_is_hot(&pace, begin_pass())) {
        rx_sources_look();
        rx_defer_run();
        rx_sign_set(&rx_signs.polled);
    } else {
        run_ompi_progress();
    }
    if (*turns > RX_TURNS_BEFORE_YIELD && *turns % RX_TURNS_BETWEEN_YIELDS == 0)
        sched_yield();
}

void rx_pause_for(rx_poller *network, unsigned *turns)
{
    if (!network || *turns >= RX_TRANSFER_TURNS || (*turns + 1) % RX_TRANSFER_OMPI_TURN == 0) {
        rx_pause(turns);
        return;
    }
    ++*turns;
    rx_thread_stand_down();
    rx_defer_bar_blocking_work(1);
    network();
    rx_defer_bar_blocking_work(-1);
}

void rx_pause_briefly(unsigned *turns)
{
    rx_relax(turns);
    if (*turns % RX_BRIEF_TURNS_PER_PASS == 0)
        rx_defer_run();
}

static bool poll_after(uint64_t nanoseconds)
{
    static rx_word last;
    if (rx_nanoseconds() < last + nanoseconds)
        return false;
    run_ompi_progress();
    rx_set(&last, rx_nanoseconds());
    return true;
}

/* Statistics, which racing threads may get wrong. */
static struct {
    rx_word arrivals, since, length;
} quiet;

static void note_quiet(void)
{
    uint64_t now = rx_nanoseconds(), arrivals = rx_arrivals;
    if (arrivals != quiet.arrivals) {
        rx_set(&quiet.arrivals, arrivals);
        rx_set(&quiet.since, now);
    }
    rx_set(&quiet.length, now - quiet.since);
}

bool rx_poll_if_due(bool sees_requests)
{
    static rx_word early_asks;
    if (!poll_after(rx_pace_poll_interval(sees_requests ? quiet.length : 0)))
        return rx_tally(&early_asks, 1) >= RX_ASKS_IN_A_LOOP;
    rx_set(&early_asks, 0);
    if (sees_requests)
        note_quiet();
    return false;
}

void rx_poll_if_overdue(void)
{
    poll_after(RX_OVERDUE_TIME);
}
