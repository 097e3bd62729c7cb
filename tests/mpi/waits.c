/* A wait covers what was issued before it began, and needs no rank that has done its part. */
#include "support/flags.h"
#include "support/scenario.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    READY,
    DONE
};

static const int64_t one = 1;

static void *lock_rank_1(void *argument)
{
    const struct window *w = argument;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
    MPI_Win_unlock(1, w->win);
    return NULL;
}

/* Rank 1 keeps its own lock until rank 0 has flushed. */
static void flush_all_passes_a_waiting_lock(enum flavour flavour)
{
    struct window *w = window_make_with((struct window_spec){flavour, 8, .threaded = true});
    atomic_long *flags = flags_make(w->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
    window_barrier(w);
    if (w->rank == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, lock_rank_1, w);
        usleep(100000);
        word_put(w, 0, 0, &one);
        MPI_Win_flush_all(w->win);
        flags[DONE] = 1;
        pthread_join(thread, NULL);
    }
    for (time_t end = time(NULL) + 20; !flags[DONE] && time(NULL) < end;)
        serve_others();
    check(flags[DONE], "the flush waited for another thread's lock");
    MPI_Win_unlock(w->rank, w->win);
    flags_free(flags);
    window_free(w);
}

enum {
    GETS = 8,
    GET_BYTES = 4 << 20
};

static void keep_getting(const struct window *w, atomic_long *flags)
{
    char *buffer = test_alloc((size_t)GETS * GET_BYTES);
    MPI_Request gets[GETS];
    time_t end = time(NULL) + 20;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    for (long i = 0; i < GETS || (!flags[DONE] && time(NULL) < end); i++) {
        if (i >= GETS)
            MPI_Wait(&gets[i % GETS], MPI_STATUS_IGNORE);
        MPI_Rget(buffer + i % GETS * GET_BYTES, GET_BYTES, MPI_BYTE, 0, window_disp(w, 0, 0),
                 GET_BYTES, MPI_BYTE, w->win, &gets[i % GETS]);
        flags[READY] = i;
    }
    check(flags[DONE], "rank 0's epochs waited for its replies to run out");
    MPI_Waitall(GETS, gets, MPI_STATUSES_IGNORE);
    MPI_Win_unlock(0, w->win);
    free(buffer);
}

/* Rank 0 always has replies to send, on the connection that its own operations take. */
static void an_epoch_ends_among_replies(enum flavour flavour)
{
    static char data[128 * KIB];
    struct window *w = window_make(flavour, GET_BYTES);
    atomic_long *flags = flags_make(w->comm);
    fill_pattern(data, sizeof data, 1);
    if (w->rank == 0) {
        flag_await(&flags[READY], GETS);
        for (int bytes = 4; bytes <= (int)sizeof data; bytes *= 32) {
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
            MPI_Put(data, bytes, MPI_BYTE, 1, window_disp(w, 1, 0), bytes, MPI_BYTE, w->win);
            MPI_Win_unlock(1, w->win);
        }
        flags[DONE] = 1;
    } else if (w->rank == 1) {
        keep_getting(w, flags);
        window_barrier(w);
        check_pattern(w->base, sizeof data, 1);
    }
    if (w->rank != 1)
        window_barrier(w);
    flags_free(flags);
    window_free(w);
}

enum {
    BLOCKS = 800,
    BLOCK_WORDS = 64,
    STRIDE_WORDS = 512
};

/* The target takes up the offers while their origin is not listening, and leaves MPI with most of
 * their answers unsent. The fetched values can then be had nowhere else. */
static void fetch_from_a_target_that_leaves(const struct window *w, atomic_long *flags, long round)
{
    static int64_t ones[BLOCKS * BLOCK_WORDS], before[BLOCKS * BLOCK_WORDS];
    MPI_Datatype blocks;
    MPI_Type_vector(BLOCKS, BLOCK_WORDS, STRIDE_WORDS, MPI_INT64_T, &blocks);
    MPI_Type_commit(&blocks);
    for (int i = 0; i < LENGTH(ones); i++)
        ones[i] = i + 1;
    MPI_Get_accumulate(ones, LENGTH(ones), MPI_INT64_T, before, LENGTH(before), MPI_INT64_T, 1,
                       word_disp(w, 1, 0), 1, blocks, MPI_SUM, w->win);
    MPI_Type_free(&blocks);
    flags[READY]++;
    flag_await_outside_mpi(&flags[READY], 2 * round + 2);
    MPI_Win_flush(1, w->win);
    for (int i = 0; i < LENGTH(before) && check_equal(before[i], round * (i + 1)); i++)
        continue;
}

static void answers_come_without_their_target(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)BLOCKS * STRIDE_WORDS * sizeof(int64_t));
    atomic_long *flags = flags_make(w->comm);
    MPI_Win_lock_all(0, w->win);
    for (long round = 0; round < 6; round++) {
        window_barrier(w);
        linger();
        window_barrier(w);
        if (w->rank == 0) {
            fetch_from_a_target_that_leaves(w, flags, round);
            flags[DONE]++;
        } else if (w->rank == 1) {
            flag_await(&flags[READY], 2 * round + 1);
            linger();
            flags[READY]++;
            require(flag_await_outside_mpi(&flags[DONE], round + 1), "the flush needed its target");
        }
    }
    MPI_Win_unlock_all(w->win);
    check(w->rank != 0 || window_offers(w) > window_offers_taken_back(w), "no offer was applied");
    flags_free(flags);
    window_free(w);
}

/* Only the last of the requests waits for the offers of all, and that one makes none itself. */
static void requests_finish_without_their_target(enum flavour flavour)
{
    enum {
        FETCHES = 50
    };
    static char bulk[64 * KIB];
    MPI_Request requests[FETCHES + 1];
    int64_t got[FETCHES];
    struct window *w = window_make(flavour, 8 + sizeof bulk);
    atomic_long *flags = flags_make(w->comm);
    MPI_Win_lock_all(0, w->win);
    if (w->rank == 0) {
        flag_await(&flags[READY], 1);
        for (int i = 0; i < FETCHES; i++)
            MPI_Rget_accumulate(&one, 1, MPI_INT64_T, &got[i], 1, MPI_INT64_T, 1,
                                word_disp(w, 1, 0), 1, MPI_INT64_T, MPI_SUM, w->win, &requests[i]);
        MPI_Rput(bulk, sizeof bulk, MPI_BYTE, 1, word_disp(w, 1, 1), sizeof bulk, MPI_BYTE, w->win,
                 &requests[FETCHES]);
        MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
        flags[DONE] = 1;
        for (int i = 0; i < FETCHES; i++)
            check_equal(got[i], i);
        check(window_offers_taken_back(w), "no offer was taken back");
    } else if (w->rank == 1) {
        flags[READY] = 1;
        check(flag_await_outside_mpi(&flags[DONE], 1), "the requests needed their target");
    }
    MPI_Win_unlock_all(w->win);
    flags_free(flags);
    window_free(w);
}

/* Rank 0 leaves MPI with a large accumulate unfinished, whose target was away when it began. */
static void a_request_holds_up_no_third_rank(enum flavour flavour)
{
    enum {
        WORDS = 200000
    };
    static int64_t ones[WORDS];
    struct window *w = window_make(flavour, (WORDS + 1) * sizeof(int64_t));
    atomic_long *flags = flags_make(w->comm);
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;
    greet_everyone(w->comm);
    MPI_Win_lock_all(0, w->win);
    window_barrier(w);
    if (w->rank == 0) {
        MPI_Request request;
        flag_await(&flags[READY], 1);
        MPI_Raccumulate(ones, WORDS, MPI_INT64_T, 2, word_disp(w, 2, 0), WORDS, MPI_INT64_T,
                        MPI_SUM, w->win, &request);
        for (int tests = 0, done; tests < 5000; tests++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        flags[READY] = 2;
        check(flag_await_outside_mpi(&flags[DONE], 1), "rank 1 waited for us");
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (w->rank == 1) {
        flag_await(&flags[READY], 3);
        check_equal(word_fetch(w, 2, WORDS, MPI_SUM, 1), 0);
        flags[DONE] = 1;
    } else if (w->rank == 2) {
        flags[READY] = 1;
        require(flag_await_outside_mpi(&flags[READY], 2), "a request waits for its target");
        linger();
        flags[READY] = 3;
        flag_await(&flags[DONE], 1);
    }
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    for (int i = 0; w->rank == 2 && i <= WORDS && check_equal(own_words(w)[i], 1); i++)
        continue;
    flags_free(flags);
    window_free(w);
}

/* The last rank is the target and the second the origin, so that each follows a leader. Whoever has
 * just signalled stays out of MPI until the other side's call has returned. */
static void leave_after(enum flavour flavour, bool the_post)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    int origin = 1, target = w->ranks - 1;
    MPI_Group other = group_of_rank(w, w->rank == origin ? target : origin);
    if (w->rank == target) {
        MPI_Win_post(other, 0, w->win);
        check(!the_post || flag_await_outside_mpi(&flags[DONE], 1), "the post stayed queued");
        MPI_Win_wait(w->win);
        flags[DONE] = 1;
        check_equal(own_words(w)[0], 1);
    } else if (w->rank == origin) {
        MPI_Win_start(other, 0, w->win);
        flags[DONE] = the_post;
        word_put(w, target, 0, &one);
        MPI_Win_complete(w->win);
        check(flag_await_outside_mpi(&flags[DONE], 1), "the completion stayed queued");
    }
    MPI_Group_free(&other);
    window_barrier(w);
    flags_free(flags);
    window_free(w);
}

static void leave_after_an_unlock(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    int target = w->ranks - 1;
    if (w->rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        word_put(w, target, 0, &one);
        MPI_Win_flush(target, w->win);
        flags[READY] = 1;
        MPI_Win_unlock(target, w->win);
        check(flag_await_outside_mpi(&flags[DONE], 1), "the unlock stayed queued");
    } else if (w->rank == target) {
        flag_await(&flags[READY], 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        check_equal(own_words(w)[0], 1);
        MPI_Win_unlock(target, w->win);
        flags[DONE] = 1;
    }
    window_barrier(w);
    flags_free(flags);
    window_free(w);
}

static void signals_leave_with_their_call(enum flavour flavour)
{
    leave_after(flavour, true);
    leave_after(flavour, false);
    leave_after_an_unlock(flavour);
}

/* On a network that needs its target, rank 2's put to rank 1 cannot finish meanwhile. Rank 0 is
 * late enough for rank 2 to want to take its offer back. */
static void a_flush_leaves_other_targets_alone(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    MPI_Win_lock_all(0, w->win);
    for (int target = 0; target < w->ranks; target++)
        word_get(w, target, 0);
    window_barrier(w);
    flags[FLAG_COUNT - 1]++; /* the host's barrier may still need a rank that has left it */
    if (w->rank == 1) {
        flag_await(&flags[FLAG_COUNT - 1], w->ranks);
        flags[READY] = 1;
        check(flag_await_outside_mpi(&flags[DONE], 1), "a flush of rank 0 waited for rank 1");
    } else if (w->rank == 0) {
        flag_await(&flags[READY], 1);
        usleep(50000);
    } else if (w->rank == 2) {
        flag_await(&flags[READY], 1);
        word_put(w, 1, 0, &one);
        word_put(w, 0, 0, &one);
        MPI_Win_flush(0, w->win);
        flags[DONE] = 1;
    }
    window_barrier(w);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    check_equal(own_words(w)[0], w->rank < 2);
    flags_free(flags);
    window_free(w);
}

int main(int argc, char **argv)
{
    const unsigned some = ON_CREATED | ON_ALLOCATED;
    const struct scenario scenarios[] = {
        SCENARIO(flush_all_passes_a_waiting_lock, some),
        SCENARIO(an_epoch_ends_among_replies, some),
        SCENARIO(answers_come_without_their_target, some | IF_NAMED),
        SCENARIO(requests_finish_without_their_target, some | IF_NAMED),
        SCENARIO(a_request_holds_up_no_third_rank, ON_CREATED | ON_DYNAMIC | IF_NAMED),
        SCENARIO(signals_leave_with_their_call, some | IF_NAMED),
        SCENARIO(a_flush_leaves_other_targets_alone, some | IF_NAMED),
    };
    if (argc == 1)
        test_start_threaded(&argc, &argv);
    else
        test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
