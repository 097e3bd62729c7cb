/* The thread wakes by the clock: often just after traffic, since more tends to follow, and then
 * ever more seldom. Once idle it sleeps on the host's sockets, if all requests come through them.
 */
#include "host/thread.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include <ompi/runtime/mpiruntime.h>

#include "host/host.h"
#include "host/sockets.h"

enum {
    SHORTEST_SLEEP = 10000, /* nanoseconds, as are the next three */
    LONGEST_SLEEP = 800000,
    GLANCE = 20000, /* a program that is inside MPI calls progress within this */
    TIMER_SLACK = 5000,
    IDLE_MILLISECONDS = 10 /* bounds the wait for what the sockets did not announce */
};

struct rx_thread_signs rx_thread_signs;
rx_word rx_thread_polls;

static struct {
    pthread_mutex_t mutex;
    unsigned holders;
    _Atomic unsigned clock_holders; /* those that are not reached by events */
    int bell;
    pthread_t id;
    _Atomic bool stopping;
} thread = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void rx_thread_allow(void)
{
    opal_set_using_threads(true);
    ompi_mpi_thread_multiple = true;
}

static void sleep_for(long nanoseconds)
{
    struct timespec span = {0, nanoseconds};
    nanosleep(&span, NULL);
}

static bool take(_Atomic bool *sign)
{
    return atomic_load_explicit(sign, memory_order_relaxed) && atomic_exchange(sign, false);
}

/* A sign may be from a call that has long returned, so it takes a fresh one to keep us off. */
static bool program_still_polls(void)
{
    sleep_for(GLANCE);
    return take(&rx_thread_signs.polled);
}

static void *run(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "rdmax-progress");
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK);
    rx_sockets_state sockets = RX_SOCKETS_UNKNOWN;
    for (long pause = LONGEST_SLEEP; !thread.stopping;) {
        bool was_in_mpi = take(&rx_thread_signs.polled);
        if (rx_host_is_finalizing() || (was_in_mpi && program_still_polls())) {
            pause = LONGEST_SLEEP;
            sleep_for(pause);
            continue;
        }
        take(&rx_thread_signs.traffic);
        rx_tally(&rx_thread_polls, 1);
        opal_progress();
        take(&rx_thread_signs.polled); /* our own */
        pause = take(&rx_thread_signs.traffic) ? SHORTEST_SLEEP : pause + pause / 4;
        pause = pause < LONGEST_SLEEP ? pause : LONGEST_SLEEP;
        /* The program's own messages would wake us too, and a socket that has woken us with nothing
         * of ours may stay ready. In both cases the clock is cheaper. */
        bool idle = !take(&rx_thread_signs.backlog) && pause == LONGEST_SLEEP && !was_in_mpi &&
                    !thread.clock_holders && sockets != RX_SOCKETS_READY;
        sockets = idle ? rx_sockets_await(thread.bell, IDLE_MILLISECONDS) : RX_SOCKETS_UNKNOWN;
        if (sockets == RX_SOCKETS_UNKNOWN)
            sleep_for(pause);
    }
    rx_sockets_forget();
    return NULL;
}

/* Signals are the program's business, so the thread starts with all blocked. */
static bool start(void)
{
    thread.bell = eventfd(0, EFD_CLOEXEC);
    if (thread.bell < 0)
        return false;
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    thread.stopping = false;
    bool started = pthread_create(&thread.id, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!started)
        close(thread.bell);
    return started;
}

rx_status rx_thread_hold(bool by_events)
{
    pthread_mutex_lock(&thread.mutex);
    bool running = thread.holders || start();
    thread.holders += running;
    thread.clock_holders += running && !by_events;
    pthread_mutex_unlock(&thread.mutex);
    return running ? RX_OK : RX_ERR_MEMORY;
}

void rx_thread_release(bool by_events)
{
    pthread_mutex_lock(&thread.mutex);
    thread.clock_holders -= !by_events;
    if (--thread.holders == 0) {
        thread.stopping = true;
        eventfd_write(thread.bell, 1);
        pthread_join(thread.id, NULL);
        close(thread.bell);
    }
    pthread_mutex_unlock(&thread.mutex);
}
