/* What progress costs and when: the callback, and the progress thread.
 * progress.c shows that the thread serves a busy target. */
#include "support/flags.h"
#include "support/scenario.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    PROBES = 200,
    NAPS = 2,
    PATIENCE_SECONDS = 20
};

/* Evaluates `step` until `condition` holds, or until long after it should. */
#define EVENTUALLY(condition, step)                                                                \
    do {                                                                                           \
        for (time_t end = time(NULL) + PATIENCE_SECONDS; !(condition); step)                       \
            require(time(NULL) < end, "it never came true that %s", #condition);                   \
    } while (0)

struct census {
    int threads;
    long naps;                  /* how often they have gone to sleep */
    unsigned long long blocked; /* signals */
};

static void count_task(const char *id, struct census *census)
{
    static const char naps[] = "voluntary_ctxt_switches:", blocked[] = "SigBlk:";
    char line[300];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", id);
    FILE *file = fopen(line, "r");
    if (!file)
        return;
    bool ours = fgets(line, sizeof line, file) && strcmp(line, "Name:\trdmax-progress\n") == 0;
    census->threads += ours;
    while (ours && fgets(line, sizeof line, file)) {
        if (strncmp(line, naps, strlen(naps)) == 0)
            census->naps += strtol(line + strlen(naps), NULL, 10);
        if (strncmp(line, blocked, strlen(blocked)) == 0)
            census->blocked = strtoull(line + strlen(blocked), NULL, 16);
    }
    fclose(file);
}

static struct census census(void)
{
    struct census found = {0};
    DIR *tasks = opendir("/proc/self/task");
    require(tasks, "cannot list the threads");
    for (const struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            count_task(task->d_name, &found);
    closedir(tasks);
    return found;
}

static void rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

/* The kernel lists a thread for a moment after it is joined, and names it after it starts. */
static void await_threads(int count)
{
    EVENTUALLY(census().threads == count, rest());
}

static unsigned long long passes_in_progress(void)
{
    unsigned long long before = count_callback_passes();
    for (int i = 0; i < PROBES; i++)
        serve_others();
    return count_callback_passes() - before;
}

static void callback_lives_with_the_windows(enum flavour flavour)
{
    check_equal(passes_in_progress(), 0);
    struct window *first = window_make(flavour, 64);
    unsigned long long with_one = passes_in_progress();
    check(with_one > 0, "the callback does not run");
    struct window *second = window_make(flavour, 64);
    check_equal(passes_in_progress(), with_one);
    window_free(first);
    check_equal(passes_in_progress(), with_one);
    check_ring(second, second->size, 1);
    window_free(second);
    check_equal(passes_in_progress(), 0);
}

static void no_thread(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    check_ring(w, w->size, 2);
    linger();
    check_equal(census().threads, 0);
    check_equal(count_thread_polls(), 0);
    check_info(w->win, "rdmax_thread", "false");
    window_free(w);
}

static void the_program_keeps_its_thread_level(enum flavour flavour)
{
    int level;
    struct window *w = window_make(flavour, 64);
    await_threads(1);
    check_info(w->win, "rdmax_thread", "true");
    MPI_Query_thread(&level);
    check_equal(level, MPI_THREAD_SINGLE);
    window_free(w);
}

static void check_polls_and_sleeps(void)
{
    unsigned long long polled = count_thread_polls();
    long naps = census().naps;
    EVENTUALLY(count_thread_polls() >= polled + NAPS && census().naps >= naps + NAPS, rest());
}

static void one_thread_lives_with_the_windows(enum flavour flavour)
{
    await_threads(0);
    struct window *first = window_make(flavour, 64), *second = window_make(flavour, 64);
    check_polls_and_sleeps();
    check_equal(census().threads, 1);
    window_free(first);
    check_polls_and_sleeps();
    check_ring(second, second->size, 3);
    window_free(second);
    await_threads(0);
    check_equal(passes_in_progress(), 0);
}

/* It races with the transfer, on purpose. */
__attribute__((no_sanitize("thread"))) static bool has_landed(const volatile char *byte)
{
    return *byte;
}

/* Rank 0 never calls MPI between its operation and the data's arrival, and nor does its target. */
static void large_transfers_move_by_themselves(enum flavour flavour)
{
    const size_t size = 24 * MIB;
    struct window *w = window_make(flavour, size);
    atomic_long *flags = flags_make(w->comm);
    volatile char *buffer = test_alloc(size), *memory = w->base;
    check_ring(w, 8, 1);
    MPI_Win_lock_all(0, w->win);
    if (w->rank == 0) {
        MPI_Request request;
        fill_pattern((char *)buffer, size, 2);
        MPI_Put((char *)buffer, (int)size, MPI_BYTE, 1, window_disp(w, 1, 0), (int)size, MPI_BYTE,
                w->win);
        check(flag_await_outside_mpi(&flags[0], 1), "the put has not moved");
        MPI_Win_flush(1, w->win);
        memset((char *)buffer, 0, size);
        MPI_Rget((char *)buffer, (int)size, MPI_BYTE, 1, window_disp(w, 1, 0), (int)size, MPI_BYTE,
                 w->win, &request);
        EVENTUALLY(has_landed(&buffer[size - 1]), rest());
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_pattern((char *)buffer, size, 2);
        flags[1] = 1;
    } else if (w->rank == 1) {
        EVENTUALLY(has_landed(&memory[size / 2]), rest());
        flags[0] = 1;
        check(flag_await_outside_mpi(&flags[1], 1), "the get has not moved");
    }
    MPI_Win_unlock_all(w->win);
    free((char *)buffer);
    flags_free(flags);
    window_free(w);
}

/* The later gets of a burst are left in their batch, and the put at its end starts nothing. */
static void a_burst_moves_by_itself(enum flavour flavour)
{
    enum {
        GETS = 12
    };
    static const char source[40000];
    for (size_t piece = sizeof source; piece < MIB; piece *= 5) {
        struct window *w = window_make(flavour, GETS * piece + sizeof source);
        char *buffer = test_alloc(GETS * piece);
        memset(buffer, 0, GETS * piece);
        memset(w->base, 1, GETS * piece);
        window_barrier(w);
        MPI_Win_lock_all(0, w->win);
        if (w->rank == 0) {
            for (size_t at = 0; at < GETS * piece; at += piece)
                MPI_Get(buffer + at, (int)piece, MPI_BYTE, 1, window_disp(w, 1, at), (int)piece,
                        MPI_BYTE, w->win);
            MPI_Put(source, sizeof source, MPI_BYTE, 1, window_disp(w, 1, GETS * piece),
                    sizeof source, MPI_BYTE, w->win);
            for (size_t at = 0; at < GETS * piece; at += piece)
                EVENTUALLY(has_landed(&buffer[at + piece - 1]), rest());
        }
        MPI_Win_unlock_all(w->win);
        free(buffer);
        window_free(w);
    }
}

/* The target has polled until just now, so its thread is on the doorbell alone. */
static void an_origin_rings_for_a_target_that_is_away(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    for (long round = 1; round <= 10; round++) {
        window_barrier(w);
        linger();
        if (w->rank == 0) {
            flag_await(&flags[0], round);
            check_equal(word_fetch(w, 1, 0, MPI_SUM, 1), round - 1);
            flags[1] = round;
        } else if (w->rank == 1) {
            flags[0] = round;
            require(flag_await_outside_mpi(&flags[1], round), "the origin is not served");
        }
    }
    MPI_Win_unlock_all(w->win);
    check(w->rank != 0 || window_doorbell_rings(w) > 0, "the origin has never rung");
    flags_free(flags);
    window_free(w);
}

static atomic_int signals;

static void on_signal(int number)
{
    (void)number;
    signals++;
}

/* The handler asks for no restart, so the signals interrupt our system calls too. */
static void signals_stay_with_the_program(enum flavour flavour)
{
    struct window *w = window_make(flavour, MIB);
    await_threads(1);
    check(census().blocked >> (SIGUSR1 - 1) & 1, "the thread takes signals");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer;
    require(!timer_create(CLOCK_MONOTONIC, &event, &timer), "there is no timer");
    timer_settime(timer, 0, &(struct itimerspec){{0, 100000}, {0, 100000}}, NULL);
    for (uint64_t round = 0; round < 20; round++)
        check_ring(w, w->size, round);
    timer_delete(timer);
    check(signals > 0, "no signal has come");
    window_free(w);
}

static void no_thread_for_one_node(enum flavour flavour)
{
    await_threads(0);
    unsigned long long polled = count_thread_polls();
    struct window *w = window_make(flavour, 64);
    linger();
    check_equal(census().threads, 0);
    check_equal(count_thread_polls(), polled);
    window_free(w);
}

/* Stays in MPI while the thread wakes a few times, and says whether it polled meanwhile. */
static bool polls_beside_us(void)
{
    unsigned long long polled = count_thread_polls();
    long naps = census().naps;
    EVENTUALLY(census().naps >= naps + NAPS, passes_in_progress());
    return count_thread_polls() != polled;
}

/* The thread is right to poll while we are off the core, so one quiet stretch is the proof. */
static void the_thread_yields_to_the_program(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    await_threads(1);
    EVENTUALLY(!polls_beside_us(), serve_others());
    check_polls_and_sleeps();
    window_free(w);
}

static void finalize_stops_the_thread(enum flavour flavour)
{
    static struct window *volatile leaked;
    leaked = window_make(flavour, 64);
    check_ring(leaked, 64, 4);
    check_polls_and_sleeps();
}

static pthread_t main_thread;
static atomic_int own_calls, foreign_calls;

/* The signature is MPI's. */
static void add_and_note_thread(void *from, void *to, int *count, MPI_Datatype *type) // NOLINT
{
    (void)type;
    ++*(pthread_equal(main_thread, pthread_self()) ? &own_calls : &foreign_calls);
    for (int i = 0; i < *count; i++)
        ((int *)to)[i] += ((int *)from)[i];
}

/* A reduction is under way while the ranks are outside MPI and their threads poll. */
static void reductions_stay_on_the_main_thread(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    MPI_Op op;
    main_thread = pthread_self();
    MPI_Op_create(add_and_note_thread, true, &op);
    for (int round = 0; round < 3; round++) {
        int sum;
        MPI_Request request;
        MPI_Iallreduce(&round, &sum, 1, MPI_INT, op, w->comm, &request);
        unsigned long long polls = count_thread_polls();
        EVENTUALLY(count_thread_polls() >= polls + 2, usleep(1000));
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_equal(sum, round * w->ranks);
    }
    MPI_Op_free(&op);
    int calls = own_calls;
    MPI_Allreduce(MPI_IN_PLACE, &calls, 1, MPI_INT, MPI_SUM, w->comm);
    check(calls > 0, "the function was never called");
    check_equal(foreign_calls, 0);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(callback_lives_with_the_windows, ON_ALL | IF_NAMED),
        SCENARIO(no_thread, ON_ALL | IF_NAMED),
        SCENARIO(the_program_keeps_its_thread_level, ON_CREATED),
        SCENARIO(one_thread_lives_with_the_windows, ON_ALL & ~ON_SHARED),
        SCENARIO(large_transfers_move_by_themselves, ON_CREATED | ON_ALLOCATED),
        SCENARIO(a_burst_moves_by_itself, ON_CREATED),
        SCENARIO(an_origin_rings_for_a_target_that_is_away, ON_ALL & ~ON_SHARED),
        SCENARIO(signals_stay_with_the_program, ON_CREATED),
        SCENARIO(no_thread_for_one_node, ON_SHARED),
        SCENARIO(the_thread_yields_to_the_program, ON_CREATED),
        SCENARIO(reductions_stay_on_the_main_thread, ON_CREATED),
        SCENARIO(finalize_stops_the_thread, ON_CREATED),
    };
    test_start(&argc, &argv);
    int status = test_run(argc, argv, scenarios, LENGTH(scenarios));
    await_threads(0);
    return status;
}
