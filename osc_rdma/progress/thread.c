#include "progress/thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/finalize.h"
#include "host/log.h"
#include "progress/defer.h"
#include "progress/sources.h"
#include "progress/times.h"

enum {
    KICK = RX_MOST_SOURCES, /* what its event carries; a source's carries its index */
    MILLISECOND = 1000000
};

typedef enum {
    ABSENT,
    RUNNING,
    ENDED, /* and yet to be joined */
    FAILED
} life;

rx_word rx_thread_polls;
_Atomic bool rx_thread_is_watching;
rx_launches rx_thread_launches;

static struct {
    pthread_mutex_t mutex; /* for all but the atomic fields, and changes of rx_thread_is_watching */
    life life;
    pthread_t id;
    unsigned holders;
    _Atomic unsigned ompi_holders;
    int events, kick;    /* an epoll set, and a timer in it */
    unsigned known;      /* how many sources are in the set */
    unsigned hand_overs; /* that are left */
    uint64_t served_at;  /* first, since the program last polled, plus its time since; or 0 */
    /* Why the current call is to hand over. */
    _Atomic bool for_peers, for_launch;
    _Atomic bool kick_is_delayed;
    rx_server server; /* the thread's own */
} thread = {.mutex = PTHREAD_MUTEX_INITIALIZER, .events = -1, .kick = -1};

static bool control(int operation, int descriptor, unsigned index, bool watched)
{
    struct epoll_event event = {watched ? EPOLLIN : 0, {.u32 = index}};
    return epoll_ctl(thread.events, operation, descriptor, &event) == 0;
}

/* Wakes the thread after less than a second. A time of 0 calls that off. */
static void kick_after(long nanoseconds)
{
    timerfd_settime(thread.kick, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

/* Under the mutex. */
static void watch(bool on)
{
    if (rx_thread_is_watching == on)
        return;
    rx_thread_is_watching = on;
    for (unsigned i = 0; i < thread.known; i++) {
        if (rx_sources[i].look)
            control(EPOLL_CTL_MOD, rx_sources[i].descriptor, i, on);
    }
}

static void ask_for_hand_over(_Atomic bool *reason)
{
    rx_sign_set(reason);
    if (!(rx_biased_flags() & RX_HAND_OVER))
        atomic_fetch_or(&rx_biased.flags, RX_HAND_OVER);
}

void rx_thread_launch(void)
{
    ask_for_hand_over(&thread.for_launch);
}

static void clear_hand_over(void)
{
    atomic_fetch_and(&rx_biased.flags, ~(unsigned)RX_HAND_OVER);
}

/* A thread that has backed off stands down too, since the program now takes whatever woke it.
 * Otherwise each call's own send could wake it, and so earn the next call a hand-over. */
static void stand_down(uint64_t now)
{
    bool backed_off = rx_biased_flags() & RX_HAND_OVER && !thread.for_peers && !thread.for_launch;
    if (!rx_thread_is_watching && !backed_off)
        return;
    pthread_mutex_lock(&thread.mutex);
    if (backed_off) {
        clear_hand_over();
        rx_sign_set(&rx_signs.traffic);
    }
    watch(false);
    if (thread.served_at && now >= thread.served_at + RX_WORTHWHILE_ABSENCE)
        thread.hand_overs = RX_HAND_OVERS;
    thread.served_at = 0;
    if (thread.hand_overs) {
        thread.hand_overs--;
        ask_for_hand_over(&thread.for_peers);
    }
    pthread_mutex_unlock(&thread.mutex);
}

void rx_thread_stand_down_slowly(void)
{
    uint64_t now = rx_nanoseconds();
    rx_launches_note_return(&rx_thread_launches, now);
    if (rx_sign_take(&thread.kick_is_delayed))
        kick_after(0);
    stand_down(now);
}

bool rx_thread_step_aside(void)
{
    uint64_t now = rx_nanoseconds();
    stand_down(now);
    return rx_launches_begin(&rx_thread_launches, now);
}

/* A network may need several tries to take in its last events. If the thread were kicked for those,
 * it would find the program in its next call and ask for another hand-over, without end. */
static bool prepare_in_program(void)
{
    RX_EXCLUDE_THREAD();
    bool ready = false;
    for (int tries = 0; tries < RX_PREPARATIONS && !ready; tries++)
        ready = rx_sources_prepare();
    return ready;
}

/* RX_HAND_OVER is cleared outside the biased lock, so a thread that wakes at once finds that lock
 * free. */
void rx_thread_hand_over(void)
{
    if (rx_biased_depth())
        return;
    bool for_peers = rx_sign_take(&thread.for_peers);
    uint64_t now = rx_nanoseconds();
    rx_hand_over_time time = rx_sign_take(&thread.for_launch)
                                 ? rx_launches_end(&rx_thread_launches, now)
                                 : RX_HAND_OVER_NOW;
    if (time != RX_HAND_OVER_NOW && !for_peers) {
        clear_hand_over();
        if (time == RX_HAND_OVER_LATER) {
            rx_sign_set(&thread.kick_is_delayed);
            kick_after(RX_BURST_DELAY);
        }
        return;
    }
    bool ready = prepare_in_program();
    rx_launches_note_delay(&rx_thread_launches, rx_nanoseconds() - now);
    clear_hand_over();
    pthread_mutex_lock(&thread.mutex);
    bool runs = thread.life == RUNNING && thread.holders;
    watch(runs);
    pthread_mutex_unlock(&thread.mutex);
    if (runs && (!ready || rx_signs.backlog))
        kick_after(1);
}

/* For a thread that has found the program inside MPI. It stops watching the networks, since a ready
 * descriptor would wake it again and again. The program turns that on again when it hands over,
 * unless it has just done so. */
static void back_off(void)
{
    pthread_mutex_lock(&thread.mutex);
    if (rx_biased_flags() & RX_HAND_OVER)
        watch(false);
    pthread_mutex_unlock(&thread.mutex);
}

rx_server rx_thread_server(void)
{
    return rx_on_progress_thread() ? thread.server : RX_BY_PROGRAM;
}

/* Serves until the thread may sleep. Returns false if the program enters MPI first. */
static bool drain(bool *served)
{
    RX_ASSERT(rx_on_progress_thread());
    for (;;) {
        int events = rx_sources_look();
        *served |= events > 0;
        if (events == RX_SOURCE_IS_TAKEN)
            return false;
        if (!rx_defer_run_permitted() && rx_sources_prepare())
            return true;
        if (rx_biased_depth())
            return false;
    }
}

static void serve(bool rung)
{
    if (!rx_biased_try_take()) {
        back_off();
        return;
    }
    rx_tally(&rx_thread_polls, 1);
    uint64_t now = rx_nanoseconds();
    bool was_watching = rx_thread_is_watching, served = false;
    bool is_away = now >= rx_signs.pass_time + RX_POLL_GAP;
    thread.server = rung && !was_watching ? RX_BY_RUNG_THREAD : RX_BY_WATCHING_THREAD;
    if (!is_away && !was_watching)
        thread.server = RX_BY_PROGRAM;
    rx_set(&rx_signs.pass_time, now);
    bool done = drain(&served);
    uint64_t taken = rx_nanoseconds() - now;
    rx_launches_note_delay(&rx_thread_launches, taken);
    pthread_mutex_lock(&thread.mutex);
    if (done)
        clear_hand_over();
    watch(done);
    if (thread.served_at)
        thread.served_at += taken;
    else if (served && done)
        thread.served_at = now + taken;
    pthread_mutex_unlock(&thread.mutex);
    rx_biased_release();
}

/* Returns how many descriptors have woken us. */
static int doze(int nanoseconds, bool *rung)
{
    struct epoll_event events[RX_MOST_SOURCES + 1];
    int count = epoll_wait(thread.events, events, RX_COUNT_OF(events), nanoseconds / MILLISECOND);
    for (int i = 0; i < count; i++) {
        uint64_t ignored;
        if (events[i].data.u32 == KICK) {
            (void)!read(thread.kick, &ignored, sizeof ignored);
        } else if (!rx_sources[events[i].data.u32].look) {
            recv(rx_sources[events[i].data.u32].descriptor, &ignored, sizeof ignored, MSG_DONTWAIT);
            *rung = true;
        }
    }
    return count;
}

/* Linux lets a waking thread preempt one that has asked for a longer slice. Before 6.12 it ignores
 * the request, and prefers a thread that has slept. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) == 0) {
        settings.runtime = RX_THREAD_SLICE;
        syscall(SYS_sched_setattr, 0, &settings, 0);
    }
}

/* Whether the thread is still needed. It ends with MPI too, since windows that are left then are
 * freed with no regard for operations on their way. */
static bool goes_on(void)
{
    pthread_mutex_lock(&thread.mutex);
    bool needed = thread.holders && !rx_ompi_is_closing();
    if (!needed) {
        watch(false);
        thread.life = ENDED;
    }
    pthread_mutex_unlock(&thread.mutex);
    return needed;
}

static void *run(void *unused)
{
    prctl(PR_SET_NAME, "rdmax-progress");
    ask_for_short_slices();
    rx_biased_prepare();
    for (bool woken = false, rung = false; goes_on();) {
        bool polled = rx_sign_take(&rx_signs.polled);
        if (woken || !polled)
            serve(rung);
        if (thread.ompi_holders && !polled) {
            opal_progress();
            rx_sign_take(&rx_signs.polled);
        }
        int tick = rx_thread_is_watching ? RX_WATCHING_TICK : RX_DOZING_TICK;
        if (rx_sign_take(&rx_signs.backlog) || thread.ompi_holders)
            tick = RX_BACKLOG_TICK;
        rung = false;
        woken = doze(tick, &rung) > 0;
    }
    return unused;
}

static void join(void)
{
    if (thread.life == ENDED) {
        pthread_join(thread.id, NULL);
        thread.life = ABSENT;
    }
}

/* Signals are the program's business, so the thread starts with all blocked. Gives an errno. */
static int start(void)
{
    if (!rx_biased_is_possible())
        return errno;
    if (thread.events < 0 &&
        ((thread.events = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
         (thread.kick = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) < 0 ||
         !control(EPOLL_CTL_ADD, thread.kick, KICK, true)))
        return errno;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int error = pthread_create(&thread.id, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return error;
}

bool rx_thread_hold(rx_thread_need need)
{
    pthread_mutex_lock(&thread.mutex);
    join();
    if (thread.life == ABSENT) {
        int error = start();
        thread.life = error ? FAILED : RUNNING;
        if (error)
            rx_say(
                "cannot start the progress thread (%s), so peers wait until this rank calls MPI. "
                "It needs the system call membarrier. \"--mca osc_rdmax_progress_thread false\" "
                "does without it.",
                strerror(error));
    }
    bool runs = thread.life == RUNNING;
    for (; runs && thread.known < rx_source_count; thread.known++)
        control(EPOLL_CTL_ADD, rx_sources[thread.known].descriptor, thread.known,
                rx_thread_is_watching || !rx_sources[thread.known].look);
    thread.holders += runs;
    thread.ompi_holders += runs && need == RX_NEEDS_OMPI;
    pthread_mutex_unlock(&thread.mutex);
    return runs;
}

void rx_thread_release(rx_thread_need need)
{
    pthread_mutex_lock(&thread.mutex);
    RX_ASSERT(thread.holders && (need != RX_NEEDS_OMPI || thread.ompi_holders));
    thread.holders--;
    thread.ompi_holders -= need == RX_NEEDS_OMPI;
    pthread_mutex_unlock(&thread.mutex);
}

void rx_thread_stop(void)
{
    pthread_mutex_lock(&thread.mutex);
    bool exists = thread.life == RUNNING || thread.life == ENDED;
    thread.holders = 0;
    thread.ompi_holders = 0;
    pthread_mutex_unlock(&thread.mutex);
    if (exists) {
        kick_after(1);
        pthread_join(thread.id, NULL);
    }
    if (thread.events >= 0)
        close(thread.events);
    if (thread.kick >= 0)
        close(thread.kick);
    thread.events = thread.kick = -1;
    thread.life = ABSENT;
    thread.known = thread.hand_overs = 0;
}
