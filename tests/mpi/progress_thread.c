/* What progress costs and when: the callback, and the thread of osc_rdmax_progress_thread.
 * progress.c shows that the thread serves a busy target. */
#include "support/flags.h"
#include "support/scenario.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PROBES = 200,
    NAPS = 5,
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
    long naps; /* how often they have gone to sleep */
    bool on_sockets;
};

/* Whether the thread is in a poll of its bell and at least one socket. */
static bool sleeps_on_sockets(const char *id)
{
    char line[300], *rest;
    snprintf(line, sizeof line, "/proc/self/task/%s/syscall", id);
    FILE *file = fopen(line, "r");
    if (!file)
        return false;
    bool read = fgets(line, sizeof line, file);
    fclose(file);
    long call = read ? strtol(line, &rest, 10) : -1;
#ifdef SYS_poll
    call = call == SYS_poll ? SYS_ppoll : call;
#endif
    return call == SYS_ppoll && strtoull(rest, &rest, 16) && strtoull(rest, NULL, 16) >= 2;
}

static void count_task(const char *id, struct census *census)
{
    static const char naps[] = "voluntary_ctxt_switches:";
    char line[300];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", id);
    FILE *file = fopen(line, "r");
    if (!file)
        return;
    bool ours = fgets(line, sizeof line, file) && strcmp(line, "Name:\trdmax-progress\n") == 0;
    census->threads += ours;
    census->on_sockets |= ours && sleeps_on_sockets(id);
    while (ours && fgets(line, sizeof line, file))
        if (strncmp(line, naps, strlen(naps)) == 0)
            census->naps += strtol(line + strlen(naps), NULL, 10);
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

static void no_thread_unless_asked(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    check_ring(w, w->size, 2);
    linger();
    check_equal(census().threads, 0);
    check_equal(count_thread_polls(), 0);
    window_free(w);
}

static void the_program_keeps_its_thread_level(enum flavour flavour)
{
    int level;
    struct window *w = window_make(flavour, 64);
    await_threads(1);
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

static void the_idle_thread_sleeps_on_sockets(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    check_ring(w, w->size, 5);
    EVENTUALLY(census().on_sockets, rest());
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
    for (int round = 0; round < 10; round++) {
        int sum;
        MPI_Request request;
        MPI_Iallreduce(&round, &sum, 1, MPI_INT, op, w->comm, &request);
        unsigned long long polls = count_thread_polls();
        EVENTUALLY(count_thread_polls() >= polls + 3, usleep(1000));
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
        SCENARIO(no_thread_unless_asked, ON_ALL | IF_NAMED),
        SCENARIO(the_program_keeps_its_thread_level, ON_CREATED),
        SCENARIO(one_thread_lives_with_the_windows, ON_ALL & ~ON_SHARED),
        SCENARIO(the_idle_thread_sleeps_on_sockets, ON_CREATED),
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
