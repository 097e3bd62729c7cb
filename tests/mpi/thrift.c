/* What little work may cost: address space, stack, heap and polling. */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    WINDOWS = 200
};

static struct window *windows[WINDOWS];

static void make_windows(enum flavour flavour, bool own_communicators)
{
    for (int i = 0; i < WINDOWS; i++) {
        struct window_spec spec = {flavour, (size_t)world_ranks * sizeof(int64_t), .comm = NULL};
        if (own_communicators)
            MPI_Comm_dup(MPI_COMM_WORLD, &spec.comm);
        windows[i] = window_make_with(spec);
    }
}

static void free_windows(void)
{
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Comm comm = windows[i]->spec.comm;
        window_free(windows[i]);
        if (comm != MPI_COMM_WORLD)
            MPI_Comm_free(&comm);
    }
}

static void a_word_for_every_rank_in_every_window(enum flavour flavour)
{
    const int64_t value = world_rank + 1;
    greet_everyone(MPI_COMM_WORLD);
    make_windows(flavour, false);
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_fence(0, windows[i]->win);
    long before = heap_bytes();
    for (int i = 0; i < WINDOWS; i++) {
        for (int target = 0; target < world_ranks; target++)
            word_put(windows[i], target, (size_t)world_rank, &value);
    }
    long each = (heap_bytes() - before) / WINDOWS / (world_ranks - 1);
    check(each < 8 * (long)KIB, "%ld bytes for each window and peer", each);
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_fence(0, windows[i]->win);
        for (int rank = 0; rank < world_ranks; rank++)
            check_equal(own_words(windows[i])[rank], rank + 1);
    }
    free_windows();
}

/* The origin is outside MPI from its complete on, so only the target's polling can end the epoch.
 */
static void check_test_ends_soon(const struct window *w, atomic_long *flags, long round)
{
    const int64_t value = round;
    MPI_Group other = group_of_rank(w, 1 - w->rank);
    if (w->rank == 0) {
        MPI_Win_start(other, 0, w->win);
        flag_await(&flags[0], round);
        word_put(w, 1, 0, &value);
        MPI_Win_complete(w->win);
        flags[1] = round;
        require(flag_await_outside_mpi(&flags[2], round), "the epoch does not end");
    } else {
        int calls = 0;
        MPI_Win_post(other, 0, w->win);
        for (int i = 0; i < 5000; i++)
            serve_others();
        flags[0] = round;
        require(flag_await_outside_mpi(&flags[1], round), "the origin waits for us");
        for (int done = false; !done; calls++)
            MPI_Win_test(w->win, &done);
        check(calls < WINDOWS / 10, "%d calls of MPI_Win_test", calls);
        check_equal(own_words(w)[0], value);
        flags[2] = round;
    }
    MPI_Group_free(&other);
}

/* For two ranks of one node. */
static void idle_windows_do_not_delay_the_inbox(enum flavour flavour)
{
    atomic_long *flags = flags_make(MPI_COMM_WORLD);
    make_windows(flavour, false);
    for (long round = 1; round <= 10; round++) {
        window_barrier(windows[0]);
        check_test_ends_soon(windows[round * 7919 % WINDOWS], flags, round);
    }
    free_windows();
    flags_free(flags);
}

/* For the PML as carrier. Each window has a communicator, and so a receive, of its own. */
static void idle_windows_are_not_polled(enum flavour flavour)
{
    make_windows(flavour, true);
    for (int i = 0; i < 5000; i++)
        serve_others();
    unsigned long long passes = count_callback_passes(), work = count_callback_work();
    for (int i = 0; i < 5000; i++)
        serve_others();
    passes = count_callback_passes() - passes;
    work = count_callback_work() - work;
    check(work > 0 && work <= 4 * passes, "%llu pieces of work in %llu passes", work, passes);
    for (int i = 0; i < WINDOWS; i += 37)
        check_ring(windows[i], 8, (uint64_t)i);
    free_windows();
}

static void check_progress_is_cheap(void)
{
    for (int i = 0; i < 5000; i++)
        serve_others();
    unsigned long long passes = count_callback_passes(), work = count_callback_work();
    for (int i = 0; i < 5000; i++)
        serve_others();
    passes = count_callback_passes() - passes;
    work = count_callback_work() - work;
    check(passes && work <= 4 * passes, "%llu pieces of work in %llu passes", work, passes);
}

/* For the message route. Rank 0 runs ahead in every window, and rank 1 posts only afterwards. */
static void early_epochs_are_not_polled(enum flavour flavour)
{
    const int64_t value = 7;
    make_windows(flavour, false);
    MPI_Group other = group_of_rank(windows[0], !world_rank);
    for (int i = 0; world_rank == 0 && i < WINDOWS; i++) {
        MPI_Win_start(other, 0, windows[i]->win);
        word_put(windows[i], 1, 0, &value);
        MPI_Win_complete(windows[i]->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    check_progress_is_cheap();
    for (int i = 0; world_rank == 1 && i < WINDOWS; i++) {
        MPI_Win_post(other, 0, windows[i]->win);
        MPI_Win_wait(windows[i]->win);
        check_equal(own_words(windows[i])[0], value);
    }
    MPI_Group_free(&other);
    free_windows();
}

/* Each get needs its target's regions first, and the target is outside MPI. */
static void waiting_requests_cost_nothing(enum flavour flavour)
{
    static MPI_Request requests[WINDOWS];
    static int64_t got[WINDOWS];
    atomic_long *flags = flags_make(MPI_COMM_WORLD);
    make_windows(flavour, false);
    for (int i = 0; i < WINDOWS; i++) {
        own_words(windows[i])[0] = i + 1;
        MPI_Win_lock_all(MPI_MODE_NOCHECK, windows[i]->win);
    }
    greet_everyone(MPI_COMM_WORLD);
    if (world_rank == 1) {
        flags[0] = 1;
        require(flag_await_outside_mpi(&flags[1], 1), "a request waits for its target");
    } else if (world_rank == 0) {
        flag_await(&flags[0], 1);
        long mappings = mapping_count();
        for (int i = 0; i < WINDOWS; i++)
            MPI_Rget(&got[i], 1, MPI_INT64_T, 1, word_disp(windows[i], 1, 0), 1, MPI_INT64_T,
                     windows[i]->win, &requests[i]);
        check_progress_is_cheap();
        mappings = mapping_count() - mappings;
        check(mappings < WINDOWS / 4, "the requests took %ld mappings", mappings);
        flags[1] = 1;
        MPI_Waitall(WINDOWS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < WINDOWS; i++)
            check_equal(got[i], i + 1);
    }
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_unlock_all(windows[i]->win);
    free_windows();
    flags_free(flags);
}

static void a_short_get_into_a_long_type(enum flavour flavour)
{
    enum {
        BLOCKS = 50000,
        GETS = 40
    };
    static int places[BLOCKS], lengths[BLOCKS];
    static int64_t got[4 * BLOCKS + GETS];
    struct window *w = window_make(flavour, sizeof(int64_t));
    MPI_Datatype irregular;
    for (int i = 0; i < BLOCKS; i++) {
        places[i] = (int)((long)i * 7919 % BLOCKS * 4);
        lengths[i] = 1 + i % 2;
    }
    MPI_Type_indexed(BLOCKS, lengths, places, MPI_INT64_T, &irregular);
    MPI_Type_commit(&irregular);
    own_words(w)[0] = 40 + flavour;
    MPI_Win_fence(0, w->win);
    for (int use = 0; use < 2; use++) { /* the type keeps its layout from the second on */
        MPI_Get(got, 1, irregular, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win);
        MPI_Win_fence(0, w->win);
    }
    long before = heap_bytes();
    for (int i = 0; i < GETS; i++)
        MPI_Get(got + i, 1, irregular, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win);
    check(heap_bytes() - before < (long)MIB, "the gets hold %ld bytes", heap_bytes() - before);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < GETS; i++)
        check_equal(got[i], 40 + flavour);
    MPI_Type_free(&irregular);
    window_free(w);
}

enum {
    STRIDED = 600
};

static void *work_through_a_type(void *window)
{
    static int64_t ones[STRIDED], got[STRIDED];
    const struct window *w = window;
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Datatype sparse;
    MPI_Type_vector(STRIDED, 1, 2, MPI_INT64_T, &sparse);
    MPI_Type_commit(&sparse);
    for (int i = 0; i < STRIDED; i++)
        ones[i] = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Put(ones, STRIDED, MPI_INT64_T, w->next, disp, 1, sparse, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Accumulate(ones, STRIDED, MPI_INT64_T, w->next, disp, 1, sparse, MPI_SUM, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get(got, STRIDED, MPI_INT64_T, w->next, disp, 1, sparse, w->win);
    MPI_Win_unlock(w->next, w->win);
    MPI_Type_free(&sparse);
    return got;
}

/* On a node the target stays outside MPI, so that the origin does its part too. */
static void a_thread_with_a_small_stack(enum flavour flavour)
{
    struct window *w = window_make(flavour, 2 * sizeof(int64_t) * STRIDED);
    atomic_long *done = flags_make(w->comm);
    greet_everyone(w->comm);
    if (w->rank == 0) {
        pthread_attr_t attributes;
        pthread_t thread;
        int64_t *got;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, 32 * KIB);
        pthread_attr_setguardsize(&attributes, MIB);
        require(!pthread_create(&thread, &attributes, work_through_a_type, w), "no thread");
        pthread_join(thread, (void **)&got);
        pthread_attr_destroy(&attributes);
        check_equal(got[0] + got[STRIDED - 1], 4);
        *done = 1;
    } else if (w->peers[0].route == ROUTE_SINGLE_COPY) {
        require(flag_await_outside_mpi(done, 1), "the origin waits for us");
    }
    flags_free(done);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_word_for_every_rank_in_every_window, ON_CREATED),
        SCENARIO(a_short_get_into_a_long_type, ON_CREATED | ON_DYNAMIC),
        SCENARIO(a_thread_with_a_small_stack, ON_CREATED | ON_DYNAMIC),
        SCENARIO(idle_windows_do_not_delay_the_inbox, ON_CREATED | IF_NAMED),
        SCENARIO(idle_windows_are_not_polled, ON_CREATED | IF_NAMED),
        SCENARIO(waiting_requests_cost_nothing, ON_DYNAMIC | IF_NAMED),
        SCENARIO(early_epochs_are_not_polled, ON_CREATED | IF_NAMED),
    };
    test_start_threaded(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
