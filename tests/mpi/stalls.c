/* A call that waits too long says what it is waiting for. Rank 0 waits, and the last rank holds
 * back until it has read the report, so nothing depends on timing. */
#include "support/flags.h"
#include "support/scenario.h"

#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define THREAD_ADVICE " If the target is computing.*osc_rdmax_progress_thread true.*"

enum {
    PATIENCE_SECONDS = 20
};

static int transcript = -1, usual_stderr = -1;

static bool is_holder(void)
{
    return world_rank == world_ranks - 1;
}

/* Collective: rank 0's stderr goes to a file that all can read. */
static void listen_in(void)
{
    char path[256] = "";
    if (world_rank == 0) {
        const char *directory = getenv("TMPDIR");
        snprintf(path, sizeof path, "%s/stalls.XXXXXX", directory ? directory : "/tmp");
        transcript = mkstemp(path);
        usual_stderr = dup(STDERR_FILENO);
    }
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (world_rank != 0)
        transcript = open(path, O_RDONLY);
    require(transcript >= 0, "cannot open %s", path);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        unlink(path);
        dup2(transcript, STDERR_FILENO);
    }
}

static const char *heard(void)
{
    static char text[16384];
    ssize_t length = pread(transcript, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static void stop_listening(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        dup2(usual_stderr, STDERR_FILENO);
        close(usual_stderr);
        fputs(heard(), stderr);
    }
    close(transcript);
}

/* Makes no MPI call until rank 0 has reported a stall of `call`. `awaited` is a pattern for the
 * end of the line. */
static void hold_back(const char *call, enum flavour flavour, const char *name, const char *awaited)
{
    char pattern[512];
    regex_t expression;
    if (!is_holder())
        return;
    snprintf(pattern, sizeof pattern,
             "^rdmax: stall: %s on rank 0 of %s window [0-9]+%s has waited [0-9.]+ s for %s"
             "( Rank [0-9]+ is world rank [0-9]+, host node[0-9], pid [0-9]+\\.)?"
             " \\[world rank 0, host node0, pid [0-9]+\\]$",
             call, flavour_names[flavour], name, awaited);
    require(regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) == 0,
            "bad pattern");
    time_t deadline = time(NULL) + PATIENCE_SECONDS;
    while (regexec(&expression, heard(), 0, NULL, 0) != 0) {
        require(time(NULL) < deadline, "no line matches %s in:\n%s", pattern, heard());
        usleep(1000);
    }
    regfree(&expression);
}

static struct window *begin(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    MPI_Win_set_name(w->win, "halo");
    greet_everyone(MPI_COMM_WORLD);
    listen_in();
    return w;
}

static void expect(const struct window *w, const char *call, const char *awaited)
{
    hold_back(call, w->flavour, " \"halo\"", awaited);
}

static void end(struct window *w)
{
    stop_listening();
    window_free(w);
}

static void in_a_fence(enum flavour flavour)
{
    struct window *w = begin(flavour);
    expect(w, "MPI_Win_fence", "rank 2 to make the same call[^.]*\\.");
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    end(w);
}

static void for_a_post(enum flavour flavour)
{
    struct window *w = begin(flavour);
    MPI_Group other = group_of_rank(w, w->ranks - 1 - w->rank);
    expect(w, "MPI_Win_start", "rank 2 to call MPI_Win_post\\.");
    if (w->rank == 0) {
        MPI_Win_start(other, 0, w->win);
        MPI_Win_complete(w->win);
    } else if (is_holder()) {
        MPI_Win_post(other, 0, w->win);
        MPI_Win_wait(w->win);
    }
    MPI_Group_free(&other);
    end(w);
}

/* The start returns at once, and its epoch waits at the target. */
static void for_a_post_by_message(enum flavour flavour)
{
    struct window *w = begin(flavour);
    MPI_Group other = group_of_rank(w, w->ranks - 1 - w->rank);
    int64_t got = -1;
    expect(w, "MPI_Win_complete",
           "rank 2 to call MPI_Win_post, and to carry out earlier operations\\." THREAD_ADVICE);
    if (w->rank == 0) {
        MPI_Win_start(other, 0, w->win);
        MPI_Get(&got, 1, MPI_INT64_T, 2, word_disp(w, 2, 0), 1, MPI_INT64_T, w->win);
        MPI_Win_complete(w->win);
        check_equal(got, 7);
    } else if (is_holder()) {
        own_words(w)[0] = 7;
        MPI_Win_post(other, 0, w->win);
        MPI_Win_wait(w->win);
    }
    MPI_Group_free(&other);
    end(w);
}

static void for_a_complete(enum flavour flavour)
{
    struct window *w = begin(flavour);
    MPI_Group group = w->rank == 0 ? group_without(w, 0) : group_of_rank(w, 0);
    expect(w, "MPI_Win_wait", "[12] of the ranks 1, 2 to call MPI_Win_complete\\.");
    if (w->rank == 0) {
        MPI_Win_post(group, 0, w->win);
        MPI_Win_wait(w->win);
    } else {
        MPI_Win_start(group, 0, w->win);
        MPI_Win_complete(w->win);
    }
    MPI_Group_free(&group);
    end(w);
}

static void for_a_lock(enum flavour flavour)
{
    struct window *w = begin(flavour);
    if (is_holder()) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        word_get(w, 1, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (w->peers[1].route == ROUTE_MESSAGE)
        expect(w, "MPI_Win_lock", "rank 1 to grant a lock, which another rank may hold\\..*");
    else
        expect(w, "MPI_Win_lock", "the lock on rank 1, which another rank holds\\.");
    if (w->rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
    if (w->rank != 1)
        MPI_Win_unlock(1, w->win);
    end(w);
}

static void for_a_request(enum flavour flavour)
{
    struct window *w = begin(flavour);
    atomic_long *flags = flags_make(w->comm);
    if (is_holder())
        flags[0] = 1;
    expect(w, "MPI_Rget", "rank 2 to complete the operation of a request\\." THREAD_ADVICE);
    if (w->rank == 0) {
        int64_t got = -1;
        MPI_Request request;
        flag_await(&flags[0], 1);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
        MPI_Rget(&got, 1, MPI_INT64_T, 2, word_disp(w, 2, 0), 1, MPI_INT64_T, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_equal(got, 0);
        MPI_Win_unlock_all(w->win);
    }
    flags_free(flags);
    end(w);
}

static void for_a_busy_target(enum flavour flavour)
{
    struct window *w = begin(flavour);
    atomic_long *flags = flags_make(w->comm);
    if (is_holder())
        flags[0] = 1;
    expect(w, "MPI_Win_flush", "rank 2 to carry out earlier operations\\." THREAD_ADVICE);
    if (w->rank == 0) {
        flag_await(&flags[0], 1);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
        check_equal(word_get(w, 2, 0), 0);
        MPI_Win_unlock_all(w->win);
    }
    flags_free(flags);
    end(w);
}

static void in_creation_and_free(enum flavour flavour)
{
    MPI_Win win;
    void *base;
    listen_in();
    hold_back("MPI_Win_allocate", flavour, "", "the other ranks .*to create the window too\\.");
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    check_info(win, "osc_component", "rdmax");
    hold_back("MPI_Win_free", flavour, "", "(rank 2 to make the same|the other ranks to) call.*");
    MPI_Win_free(&win);
    stop_listening();
}

static void never_if_switched_off(enum flavour flavour)
{
    struct window *w = begin(flavour);
    for (int i = 0; is_holder() && i < 10; i++)
        linger();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check(!strstr(heard(), "stall"), "a stall was reported");
    end(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(in_a_fence, ON_CREATED | ON_ALLOCATED),
        SCENARIO(for_a_post, ON_CREATED),
        SCENARIO(for_a_complete, ON_DYNAMIC),
        SCENARIO(for_a_lock, ON_CREATED),
        SCENARIO(in_creation_and_free, ON_ALLOCATED),
        SCENARIO(for_a_busy_target, ON_CREATED | IF_NAMED),
        SCENARIO(for_a_request, ON_CREATED | IF_NAMED),
        SCENARIO(for_a_post_by_message, ON_CREATED | IF_NAMED),
        SCENARIO(never_if_switched_off, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    require(world_ranks == 3, "this test needs 3 ranks");
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
