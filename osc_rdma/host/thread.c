/* The thread wakes by the clock: often just after traffic, since more tends to follow, and then
 * ever more seldom. Once idle it sleeps on the host's sockets, if all requests come through them.
 * While the program polls, it does not wake at all.
 *
 * The host's progress also runs non-blocking collectives, and with them a program's own reduction
 * functions. Unless the program allows threads, the thread therefore polls only our transports. */
#include "host/thread.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include <ompi/runtime/mpiruntime.h>

#include "core/defer.h"
#include "host/finalize.h"
#include "host/log.h"
#include "host/sockets.h"
#include "host/watchdog.h"

enum {
    SHORTEST_SLEEP = 10000, /* nanoseconds, as are the next three */
    LONGEST_SLEEP = 800000,
    GLANCE = 20000, /* a program that is inside MPI calls progress within this */
    TIMER_SLACK = 5000,
    IDLE_MILLISECONDS = 10 /* bounds the wait for what the sockets did not announce */
};

enum {
    MOST_POLLERS = 8
};

struct rx_thread_signs rx_thread_signs;
rx_word rx_thread_polls;

static struct {
    pthread_mutex_t mutex;
    unsigned holders;
    _Atomic unsigned polled_holders, event_holders, pml_holders;
    rx_poller *_Atomic pollers[MOST_POLLERS];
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

static bool program_allows_threads(void)
{
    return ompi_mpi_thread_provided == MPI_THREAD_MULTIPLE;
}

/* A PML moves only with the host's progress. That is safe while the program has no reduction
 * function, and with the table of operations locked it cannot make one. */
static bool poll_host_if_safe(void)
{
    static bool warned;
    opal_pointer_array_t *operations = ompi_op_f_to_c_table;
    opal_mutex_lock(&operations->lock);
    bool safe = operations->size - operations->number_free <= OMPI_OP_BASE_FORTRAN_OP_MAX;
    if (safe)
        opal_progress();
    opal_mutex_unlock(&operations->lock);
    if (!safe && !warned)
        rx_say("the progress thread leaves the PML alone while the program has an MPI_Op of its "
               "own, so peers wait until this rank calls MPI. Start MPI with MPI_THREAD_MULTIPLE "
               "to let it go on.");
    warned |= !safe;
    return safe;
}

static void poll_transports(void)
{
    if (program_allows_threads()) {
        opal_progress();
        return;
    }
    if (thread.pml_holders && poll_host_if_safe())
        return;
    for (int i = 0; i < MOST_POLLERS && thread.pollers[i]; i++)
        thread.pollers[i]();
    rx_sockets_serve();
    rx_defer_run();
}

static void *run(void *unused)
{
    (void)unused;
    prctl(PR_SET_NAME, "rdmax-progress");
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK);
    rx_sockets_state sockets = RX_SOCKETS_UNKNOWN;
    for (long pause = LONGEST_SLEEP; !thread.stopping;) {
        bool was_in_mpi = take(&rx_thread_signs.polled);
        if (rx_host_is_closing() || (was_in_mpi && program_still_polls())) {
            pause = LONGEST_SLEEP;
            if (rx_host_is_closing() || !rx_watchdog_await(thread.bell))
                sleep_for(pause);
            continue;
        }
        take(&rx_thread_signs.traffic);
        rx_tally(&rx_thread_polls, 1);
        poll_transports();
        take(&rx_thread_signs.polled); /* our own */
        pause = take(&rx_thread_signs.traffic) ? SHORTEST_SLEEP : pause + pause / 4;
        pause = pause < LONGEST_SLEEP ? pause : LONGEST_SLEEP;
        /* The program's own messages would wake us too, and a socket that has woken us with nothing
         * of ours may stay ready. In both cases the clock is cheaper. */
        bool idle = !take(&rx_thread_signs.backlog) && pause == LONGEST_SLEEP && !was_in_mpi &&
                    !thread.polled_holders && !thread.pml_holders && sockets != RX_SOCKETS_READY;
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

rx_reach rx_thread_watch(rx_poller *progress)
{
    for (int i = 0; progress && i < MOST_POLLERS; i++) {
        rx_poller *found = NULL;
        if (atomic_compare_exchange_strong(&thread.pollers[i], &found, progress) ||
            found == progress)
            break;
    }
    return progress ? RX_BY_POLLING : RX_BY_EVENTS;
}

static void count_holder(unsigned reach, int delta)
{
    bool had_events = thread.event_holders;
    thread.holders += delta;
    thread.polled_holders += reach & RX_BY_POLLING ? delta : 0;
    thread.event_holders += reach & RX_BY_EVENTS ? delta : 0;
    thread.pml_holders += reach & RX_BY_PML ? delta : 0;
    if (had_events == !thread.event_holders && !program_allows_threads())
        rx_sockets_take_over(!had_events);
}

rx_status rx_thread_hold(unsigned reach)
{
    pthread_mutex_lock(&thread.mutex);
    bool running = thread.holders || start();
    if (running)
        count_holder(reach, 1);
    pthread_mutex_unlock(&thread.mutex);
    return running ? RX_OK : RX_ERR_MEMORY;
}

void rx_thread_release(unsigned reach)
{
    pthread_mutex_lock(&thread.mutex);
    if (thread.holders == 1) {
        thread.stopping = true;
        eventfd_write(thread.bell, 1);
        pthread_join(thread.id, NULL);
        close(thread.bell);
    }
    count_holder(reach, -1);
    pthread_mutex_unlock(&thread.mutex);
}

void rx_thread_forget(void)
{
    rx_watchdog_forget();
    for (int i = 0; i < MOST_POLLERS; i++)
        thread.pollers[i] = NULL;
}
