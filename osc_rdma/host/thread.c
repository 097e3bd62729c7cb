/* The host offers nothing to sleep on, so the thread wakes by the clock: seldom when idle, and
 * often just after traffic, since more tends to follow. */
#include "host/thread.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include <ompi/runtime/mpiruntime.h>

#include "host/host.h"

enum {
    SHORTEST_SLEEP = 10000, /* nanoseconds, as are the next three */
    LONGEST_SLEEP = 800000,
    GLANCE = 20000, /* a program that is inside MPI calls progress within this */
    TIMER_SLACK = 5000,
};

struct rx_thread_signs rx_thread_signs;
rx_word rx_thread_polls;

static struct {
    pthread_mutex_t mutex;
    unsigned holders;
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
static bool program_is_polling(void)
{
    if (!take(&rx_thread_signs.polled))
        return false;
    sleep_for(GLANCE);
    return take(&rx_thread_signs.polled);
}

static void *run(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "rdmax-progress");
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK);
    for (long pause = LONGEST_SLEEP; !thread.stopping; sleep_for(pause)) {
        if (rx_host_is_finalizing() || program_is_polling()) {
            pause = LONGEST_SLEEP;
            continue;
        }
        take(&rx_thread_signs.traffic);
        rx_tally(&rx_thread_polls, 1);
        opal_progress();
        take(&rx_thread_signs.polled); /* our own */
        pause = take(&rx_thread_signs.traffic) ? SHORTEST_SLEEP : pause + pause / 4;
        pause = pause < LONGEST_SLEEP ? pause : LONGEST_SLEEP;
    }
    return NULL;
}

/* Signals are the program's business, so the thread starts with all blocked. */
static bool start(void)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    thread.stopping = false;
    bool started = pthread_create(&thread.id, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return started;
}

rx_status rx_thread_hold(void)
{
    pthread_mutex_lock(&thread.mutex);
    bool running = thread.holders || start();
    thread.holders += running;
    pthread_mutex_unlock(&thread.mutex);
    return running ? RX_OK : RX_ERR_MEMORY;
}

void rx_thread_release(void)
{
    pthread_mutex_lock(&thread.mutex);
    if (--thread.holders == 0) {
        thread.stopping = true;
        pthread_join(thread.id, NULL);
    }
    pthread_mutex_unlock(&thread.mutex);
}
