/* Fence and post-start-complete-wait, with their assertions. */
#include "support/flags.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

static const int64_t one = 1;

static void post_to(const struct window *w, int rank, int assertion)
{
    MPI_Group group = group_of_rank(w, rank);
    MPI_Win_post(group, assertion, w->win);
    MPI_Group_free(&group);
}

static void start_at(const struct window *w, int rank, int assertion)
{
    MPI_Group group = group_of_rank(w, rank);
    MPI_Win_start(group, assertion, w->win);
    MPI_Group_free(&group);
}

static void open_ring(const struct window *w, bool fenced)
{
    if (fenced) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    } else {
        post_to(w, w->previous, 0);
        start_at(w, w->next, 0);
    }
}

static void close_ring(const struct window *w, bool fenced)
{
    if (fenced) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    } else {
        MPI_Win_complete(w->win);
        MPI_Win_wait(w->win);
    }
}

/* The last byte is read first, and both sides overwrite their memory as soon as they may. */
static void exchange(const struct window *w, char *buffer, size_t size, bool fenced)
{
    MPI_Aint disp = window_disp(w, w->next, 0);
    uint64_t seed = size + 100 * (uint64_t)fenced;
    int count = (int)size;
    test_case("%zu bytes ended by %s", size, fenced ? "a fence" : "a wait");
    fill_pattern(buffer, size, seed + (uint64_t)w->rank);
    open_ring(w, fenced);
    MPI_Put(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    close_ring(w, fenced);
    check(((char *)w->base)[size - 1] != 0, "the last byte has not arrived");
    memset(buffer, 0, size);
    check_pattern(w->base, size, seed + (uint64_t)w->previous);

    open_ring(w, fenced);
    MPI_Get(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    close_ring(w, fenced);
    memset(w->base, 0, size);
    check_pattern(buffer, size, seed + (uint64_t)w->rank);
}

/* The complete travels with the gets. Their results must be on their way before the target hears of
 * it. */
static void the_target_leaves_after_its_wait(enum flavour flavour)
{
    enum {
        PIECE = 32 * KIB,
        PIECES = 96
    };
    struct window *w = window_make(flavour, PIECE);
    atomic_long *flags = flags_make(w->comm);
    char *results = test_alloc((size_t)PIECE * PIECES);
    MPI_Group other = group_of_rank(w, w->rank == 0);
    fill_pattern(w->base, PIECE, 1);
    for (int count = 1; count <= PIECES && w->rank < 2; count += PIECES - 1) {
        if (w->rank == 1) {
            MPI_Win_post(other, 0, w->win);
            MPI_Win_wait(w->win);
            check(flag_await_outside_mpi(&flags[0], count), "the origin still needs its target");
            continue;
        }
        MPI_Win_start(other, 0, w->win);
        for (size_t i = 0; i < (size_t)count; i++)
            MPI_Get(results + i * PIECE, PIECE, MPI_BYTE, 1, window_disp(w, 1, 0), PIECE, MPI_BYTE,
                    w->win);
        MPI_Win_complete(w->win);
        for (size_t i = 0; i < (size_t)count; i++)
            check_pattern(results + i * PIECE, PIECE, 1);
        flags[0] = count;
    }
    MPI_Group_free(&other);
    free(results);
    flags_free(flags);
    window_free(w);
}

static void data_is_there_at_the_end(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)test_rounds(8 * MIB));
    char *buffer = test_alloc(w->size);
    for (size_t size = 8; size <= w->size; size *= 4) {
        exchange(w, buffer, size, true);
        exchange(w, buffer, size, false);
    }
    free(buffer);
    window_free(w);
}

/* One rank is late, and stores into its window before it opens the epoch. */
static void access_waits_for_the_target(enum flavour flavour)
{
    struct window *w = window_make(flavour, 2 * sizeof(int64_t));
    for (int fenced = 0; fenced < 2; fenced++) {
        int64_t value = 10 + fenced, got = 0;
        if (w->rank == w->ranks - 1)
            linger();
        own_words(w)[0] = -1;
        own_words(w)[1] = 20 + fenced;
        open_ring(w, fenced);
        word_put(w, w->next, 0, &value);
        MPI_Get(&got, 1, MPI_INT64_T, w->next, word_disp(w, w->next, 1), 1, MPI_INT64_T, w->win);
        close_ring(w, fenced);
        check_equal(own_words(w)[0], value);
        check_equal(got, 20 + fenced);
    }
    window_free(w);
}

static void fences_in_a_row(enum flavour flavour)
{
    struct window *w = window_make(flavour, 2 * sizeof(int64_t));
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    for (long round = 0; round < test_rounds(100); round++) {
        size_t word = (size_t)round % 2;
        for (int target = 0; target < w->ranks; target++)
            word_add(w, target, word, &one);
        MPI_Win_fence(MPI_MODE_NOSTORE, w->win);
        check_equal(own_words(w)[word], (round / 2 + 1) * w->ranks);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    window_free(w);
}

static void fence_assertions(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    int64_t got = 0;
    own_words(w)[0] = 30 + w->rank;
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, w->win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOPUT | MPI_MODE_NOSTORE, w->win);
    MPI_Get(&got, 1, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win);
    /* These two assertions are local, so ranks may differ. */
    MPI_Win_fence(w->rank == 0 ? MPI_MODE_NOSTORE : MPI_MODE_NOPUT, w->win);
    check_equal(got, 30 + w->next);
    word_add(w, 0, 0, &one);
    MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, w->win);
    check_equal(own_words(w)[0], 30 + (w->rank == 0 ? w->ranks : w->rank));
    window_free(w);
}

/* An unchecked epoch between checked ones must leave no post behind and take none. */
static void post_and_start_assertions(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    for (int round = 0; round < 4; round++) {
        int unchecked = round % 2 ? 0 : MPI_MODE_NOCHECK;
        if (w->rank == 0 && round == 1)
            linger();
        own_words(w)[0] = 10L * round;
        post_to(w, w->previous, unchecked);
        if (unchecked)
            window_barrier(w);
        start_at(w, w->next, unchecked);
        word_add(w, w->next, 0, &one);
        close_ring(w, false);
        check_equal(own_words(w)[0], 10 * round + 1);
    }
    int64_t got = 0;
    post_to(w, w->previous, MPI_MODE_NOPUT);
    start_at(w, w->next, 0);
    MPI_Get(&got, 1, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win);
    close_ring(w, false);
    check_equal(got, 31);
    post_to(w, w->previous, MPI_MODE_NOSTORE);
    start_at(w, w->next, 0);
    word_add(w, w->next, 0, &one);
    close_ring(w, false);
    check_equal(own_words(w)[0], 32);
    window_free(w);
}

static void test_is_false_until_complete(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    int done;
    open_ring(w, false);
    word_add(w, w->next, 0, &one);
    for (int i = 0; i < 20; i++) {
        MPI_Win_test(w->win, &done);
        require(!done, "the exposure ended before its origin completed");
    }
    window_barrier(w);
    MPI_Win_complete(w->win);
    for (done = 0; !done;)
        MPI_Win_test(w->win, &done);
    check_equal(own_words(w)[0], 1);
    window_free(w);
}

static void whole_and_empty_groups(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    MPI_Group all;
    MPI_Win_get_group(w->win, &all);
    for (int round = 0; round < 6; round++) {
        MPI_Group group = round % 3 == 0 ? MPI_GROUP_EMPTY : all;
        MPI_Win_post(group, 0, w->win);
        MPI_Win_start(group, 0, w->win);
        for (int target = 0; target < w->ranks && round % 3 == 2; target++)
            word_add(w, target, 0, &one);
        close_ring(w, false);
        check_equal(own_words(w)[0], (round + 1) / 3 * w->ranks);
    }
    MPI_Group_free(&all);
    window_free(w);
}

/* Rank 0 visits the others from the top down. The top one posts last, so every other post is there
 * early, and none may be taken for it. */
static void posts_for_later_epochs(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    bool late = w->rank == w->ranks - 1 && w->rank != 0;
    if (w->rank != 0 && !late)
        post_to(w, 0, 0);
    window_barrier(w);
    if (late) {
        linger();
        check_equal(own_words(w)[0], 0);
        post_to(w, 0, 0);
    }
    for (int target = w->ranks - 1; target > 0 && w->rank == 0; target--) {
        start_at(w, target, 0);
        word_add(w, target, 0, &one);
        MPI_Win_complete(w->win);
    }
    if (w->rank != 0)
        MPI_Win_wait(w->win);
    check_equal(own_words(w)[0], w->rank != 0);
    window_free(w);
}

/* Where a start does not wait, the origin gets many epochs ahead. Each must still meet its own
 * post, also one that is empty, and one whose data land in place. */
static void the_origin_runs_ahead(enum flavour flavour)
{
    const size_t sizes[] = {8, 0, 8, 100 * KIB, 0, 0, 8, 300 * KIB, 8, 8 * KIB};
    struct window *w = window_make(flavour, 300 * KIB);
    char *buffer = test_alloc(w->size), *zeros = test_alloc(w->size);
    memset(zeros, 0, w->size);
    for (int round = 0; round < 3 * LENGTH(sizes) && w->rank < 2 && w->ranks > 1; round++) {
        int count = (int)sizes[round % LENGTH(sizes)];
        if (w->rank == 0) {
            fill_pattern(buffer, (size_t)count, (uint64_t)round);
            start_at(w, 1, 0);
            MPI_Put(buffer, count, MPI_BYTE, 1, window_disp(w, 1, 0), count, MPI_BYTE, w->win);
            MPI_Win_complete(w->win);
            continue;
        }
        if (round < LENGTH(sizes))
            linger();
        check_bytes(w->base, zeros, w->size);
        post_to(w, 0, 0);
        MPI_Win_wait(w->win);
        check_pattern(w->base, (size_t)count, (uint64_t)round);
        memset(w->base, 0, (size_t)count);
    }
    free(buffer);
    free(zeros);
    window_free(w);
}

/* An origin that is early must not be refused a region that is attached in time for the post. */
static void a_region_comes_just_before_the_post(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    int64_t late = 0;
    MPI_Aint address;
    MPI_Get_address(&late, &address);
    MPI_Bcast(&address, 1, MPI_AINT, w->ranks > 1, w->comm);
    if (w->rank == 0 && w->ranks > 1) {
        start_at(w, 1, 0);
        MPI_Put(&one, 1, MPI_INT64_T, 1, address, 1, MPI_INT64_T, w->win);
        MPI_Win_complete(w->win);
    } else if (w->rank == 1) {
        linger();
        MPI_Win_attach(w->win, &late, sizeof late);
        post_to(w, 0, 0);
        MPI_Win_wait(w->win);
        MPI_Win_detach(w->win, &late);
        check_equal(late, 1);
    }
    window_free(w);
}

static void all_post_before_one_starts(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    if (w->rank != 0)
        post_to(w, 0, 0);
    window_barrier(w);
    if (w->rank == 0) {
        MPI_Group others = group_without(w, 0);
        MPI_Win_start(others, 0, w->win);
        MPI_Group_free(&others);
        for (int target = 1; target < w->ranks; target++)
            word_put(w, target, 0, &one);
        MPI_Win_complete(w->win);
    } else {
        MPI_Win_wait(w->win);
    }
    check_equal(own_words(w)[0], w->rank != 0);
    window_free(w);
}

/* A fence with no assertion and no operation after it opens nothing. */
static void modes_in_turn(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    for (int round = 0; round < 2; round++) {
        MPI_Win_fence(0, w->win);
        word_add(w, w->next, 0, &one);
        MPI_Win_fence(0, w->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
        check_equal(word_fetch(w, w->next, 0, MPI_SUM, 1), 4 * round + 1);
        MPI_Win_unlock(w->next, w->win);
        MPI_Win_fence(0, w->win);
        window_barrier(w);
        open_ring(w, false);
        word_add(w, w->next, 0, &one);
        close_ring(w, false);
        window_barrier(w);
        MPI_Win_lock_all(0, w->win);
        check_equal(word_fetch(w, w->next, 0, MPI_SUM, 1), 4 * round + 3);
        MPI_Win_unlock_all(w->win);
        window_barrier(w);
    }
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(the_target_leaves_after_its_wait, ON_CREATED | IF_NAMED),
        SCENARIO(data_is_there_at_the_end, ON_ALL),
        SCENARIO(access_waits_for_the_target, ON_ALL),
        SCENARIO(fences_in_a_row, ON_ALL),
        SCENARIO(fence_assertions, ON_ALL),
        SCENARIO(post_and_start_assertions, ON_ALL),
        SCENARIO(test_is_false_until_complete, ON_ALL),
        SCENARIO(whole_and_empty_groups, ON_ALL),
        SCENARIO(posts_for_later_epochs, ON_ALL),
        SCENARIO(the_origin_runs_ahead, ON_ALL),
        SCENARIO(a_region_comes_just_before_the_post, ON_DYNAMIC),
        SCENARIO(all_post_before_one_starts, ON_ALL),
        SCENARIO(modes_in_turn, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
