/* Nobody starves: neither the peers of a rank that polls its own window, nor of a busy one. */
#include "support/flags.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <time.h>

static const int64_t one = 1;

static int64_t by_get(const struct window *w)
{
    return word_get(w, 0, 0);
}

static int64_t by_rget(const struct window *w)
{
    int64_t value = -1;
    MPI_Request request;
    MPI_Rget(&value, 1, MPI_INT64_T, 0, word_disp(w, 0, 0), 1, MPI_INT64_T, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return value;
}

static int64_t by_fetch(const struct window *w)
{
    return word_fetch(w, 0, 0, MPI_NO_OP, 0);
}

static int64_t by_swap(const struct window *w)
{
    return word_swap_if(w, 0, 0, -1, -1);
}

static int64_t by_sync(const struct window *w)
{
    MPI_Win_sync(w->win);
    return *(volatile int64_t *)w->base;
}

/* The updates start only once rank 0 has left every other MPI call. */
static void poll_own_window(enum flavour flavour, int64_t (*poll)(const struct window *))
{
    enum {
        UPDATES = 3
    };
    struct window *w = window_make(flavour, sizeof(int64_t));
    atomic_long *polling = flags_make(w->comm);
    int64_t total = (int64_t)UPDATES * (w->ranks - 1);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    if (w->rank == 0) {
        *polling = 1;
        while (poll(w) < total)
            continue;
        check_equal(poll(w), total);
    }
    flag_await(polling, 1);
    for (int i = 0; i < UPDATES && w->rank != 0; i++) {
        word_add(w, 0, 0, &one);
        MPI_Win_flush(0, w->win);
    }
    MPI_Win_unlock(0, w->win);
    flags_free(polling);
    window_free(w);
}

static void polls_by_get(enum flavour flavour)
{
    poll_own_window(flavour, by_get);
}

static void polls_by_request(enum flavour flavour)
{
    poll_own_window(flavour, by_rget);
}

static void polls_by_fetch_and_op(enum flavour flavour)
{
    poll_own_window(flavour, by_fetch);
}

static void polls_by_swap(enum flavour flavour)
{
    poll_own_window(flavour, by_swap);
}

static void polls_by_sync(enum flavour flavour)
{
    poll_own_window(flavour, by_sync);
}

static void polls_by_locking(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    atomic_long *polling = flags_make(w->comm);
    int64_t seen = 0;
    while (w->rank == 0 && seen < w->ranks - 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        *polling = 1;
        seen = own_words(w)[0];
        MPI_Win_unlock(0, w->win);
    }
    if (w->rank != 0) {
        flag_await(polling, 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_add(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
    }
    check_equal(seen, w->rank == 0 ? w->ranks - 1 : 0);
    flags_free(polling);
    window_free(w);
}

enum {
    BUSY_BLOCK = 256 * 1024
};

enum {
    READY,
    BUSY,
    DONE
};

/* Rank 0 leaves MPI once no rank needs it for set-up, and stays out until all are done. */
static void stay_out_of_mpi(const struct window *w, atomic_long *flags)
{
    flag_await(&flags[READY], w->ranks - 1);
    flags[BUSY] = 1;
    require(flag_await_outside_mpi(&flags[DONE], w->ranks - 1), "the others wait for me");
}

static void await_busy_rank(atomic_long *flags)
{
    flags[READY]++;
    flag_await(&flags[BUSY], 1);
}

static void work_on_rank_zero(const struct window *w)
{
    char *buffer = test_alloc(BUSY_BLOCK);
    MPI_Aint disp = window_disp(w, 0, (size_t)w->rank * BUSY_BLOCK);
    MPI_Request request;
    fill_pattern(buffer, BUSY_BLOCK, (uint64_t)w->rank);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    MPI_Put(buffer, BUSY_BLOCK, MPI_BYTE, 0, disp, BUSY_BLOCK, MPI_BYTE, w->win);
    word_add(w, 0, 0, &one);
    MPI_Win_unlock(0, w->win);

    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < 5000; i++)
        word_add(w, 0, 0, &one);
    word_fetch(w, 0, 0, MPI_SUM, 1);
    check_equal(word_swap_if(w, 0, (size_t)w->rank, 0, 9), 0);
    MPI_Rget(buffer + 8, 8, MPI_BYTE, 0, disp, 8, MPI_BYTE, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_pattern(buffer + 8, 8, (uint64_t)w->rank);
    MPI_Win_unlock_all(w->win);
    free(buffer);
}

static void target_is_busy(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)world_ranks * BUSY_BLOCK);
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        stay_out_of_mpi(w, flags);
        check_equal(own_words(w)[0], 5002 * (w->ranks - 1));
        for (int rank = 1; rank < w->ranks; rank++)
            check_pattern((char *)w->base + (size_t)rank * BUSY_BLOCK, BUSY_BLOCK, (uint64_t)rank);
    } else {
        await_busy_rank(flags);
        work_on_rank_zero(w);
        flags[DONE]++;
    }
    flags_free(flags);
    window_free(w);
}

/* Rank 0 leads a node and would hold any global lock, and yet the others do not need it. */
static void bystander_is_busy(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        stay_out_of_mpi(w, flags);
    } else {
        await_busy_rank(flags);
        for (int target = 1; target < w->ranks; target++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
            word_add(w, target, 0, &one);
            MPI_Win_unlock(target, w->win);
        }
        flags[DONE]++;
        flag_await(&flags[DONE], w->ranks - 1);
        check_equal(own_words(w)[0], w->ranks - 1);
    }
    flags_free(flags);
    window_free(w);
}

/* mtl/ofi's blocking send runs no progress callback. */
static void target_is_blocked_in_a_send(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    atomic_long *flags = flags_make(w->comm);
    int64_t got = 0;
    greet_everyone(w->comm);
    if (w->rank == 0) {
        flags[BUSY] = 1;
        MPI_Ssend(&one, 1, MPI_INT64_T, 1, 0, w->comm);
        check_equal(own_words(w)[0], 1);
    } else if (w->rank == 1) {
        flag_await(&flags[BUSY], 1);
        linger();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_add(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
        MPI_Recv(&got, 1, MPI_INT64_T, 0, 0, w->comm, MPI_STATUS_IGNORE);
    }
    flags_free(flags);
    window_free(w);
}

enum {
    PAGE = 4096
};

static char page[PAGE];

static void by_request(const struct window *local)
{
    MPI_Request request;
    MPI_Rget(page, PAGE, MPI_BYTE, local->next, window_disp(local, local->next, 0), PAGE, MPI_BYTE,
             local->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void by_put(const struct window *local)
{
    word_put(local, local->next, 0, &one);
}

static void by_accumulate(const struct window *local)
{
    word_add(local, local->next, 0, &one);
}

static void by_attaching(const struct window *local)
{
    MPI_Win_attach(local->win, page, PAGE);
    MPI_Win_detach(local->win, page);
}

/* Rank 0 makes one kind of call, on a window of its node, until a far rank has been served. */
static void check_serves_while_it_calls(const struct window *w, const struct window *local,
                                        void (*call)(const struct window *))
{
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        MPI_Win_lock_all(MPI_MODE_NOCHECK, local->win);
        flags[BUSY] = 1;
        for (time_t end = time(NULL) + 20; !flags[DONE]; call(local))
            require(time(NULL) < end, "the far rank is not served");
        MPI_Win_unlock_all(local->win);
    } else if (w->rank == 1) {
        flag_await(&flags[BUSY], 1);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        word_fetch(w, 0, 0, MPI_SUM, 1);
        MPI_Win_unlock(0, w->win);
        flags[DONE] = 1;
    }
    window_barrier(w);
    flags_free(flags);
}

static void local_calls_serve_others(enum flavour flavour)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    struct window *w = window_make(flavour, sizeof(int64_t));
    struct window *local = window_make_with((struct window_spec){flavour, PAGE, .comm = node});
    check_serves_while_it_calls(w, local, by_request);
    check_serves_while_it_calls(w, local, by_put);
    check_serves_while_it_calls(w, local, by_accumulate);
    if (flavour == FLAVOUR_DYNAMIC)
        check_serves_while_it_calls(w, local, by_attaching);
    check_equal(own_words(w)[0], w->rank ? 0 : 3 + (flavour == FLAVOUR_DYNAMIC));
    window_free(local);
    window_free(w);
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(polls_by_get, ON_ALL),
        SCENARIO(polls_by_request, ON_ALL),
        SCENARIO(polls_by_fetch_and_op, ON_ALL),
        SCENARIO(polls_by_swap, ON_ALL),
        SCENARIO(polls_by_sync, ON_ALL),
        SCENARIO(polls_by_locking, ON_ALL),
        SCENARIO(local_calls_serve_others, (ON_ALL & ~ON_SHARED) | IF_NAMED),
        SCENARIO(target_is_busy, ON_ALL | IF_NAMED),
        SCENARIO(target_is_blocked_in_a_send, (ON_ALL & ~ON_SHARED) | IF_NAMED),
        SCENARIO(bystander_is_busy, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
