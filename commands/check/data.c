/* Moves data through a window in each kind of epoch, and checks every word that arrives. */
#include <stddef.h>

#include "check.h"

/* The first two set the patterns of the steps apart. */
enum {
    FENCED = 1,
    POSTED = 2,
    SHORT_WORDS = 3,
    TICKETS = 4
};

static int64_t scratch[BLOCK_WORDS];

static int64_t pattern(int origin, int step, int word)
{
    return ((int64_t)origin << 24) + ((int64_t)word << 4) + step;
}

static void fill(int64_t *words, int count, int origin, int step)
{
    for (int i = 0; i < count; i++)
        words[i] = pattern(origin, step, i);
}

static bool holds(const int64_t *words, int count, int origin, int step, int times)
{
    for (int i = 0; i < count && origin != MPI_PROC_NULL; i++) {
        if (words[i] != times * pattern(origin, step, i))
            return false;
    }
    return true;
}

static void put_pattern(const window *w, int target, int count, int step)
{
    if (target == MPI_PROC_NULL)
        return;
    fill(scratch, count, w->team->rank, step);
    MPI_Put(scratch, count, MPI_INT64_T, target, w->starts[target], count, MPI_INT64_T, w->win);
}

static bool put_between_fences(const window *w, partners with)
{
    fill(w->mine->block, BLOCK_WORDS, 0, 0);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    put_pattern(w, with.target, BLOCK_WORDS, FENCED);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    return holds(w->mine->block, BLOCK_WORDS, with.origin, FENCED, 1);
}

/* Reads the block back, and adds it to itself. */
static bool double_under_lock(const window *w, partners with)
{
    bool right = true;
    MPI_Barrier(w->team->comm);
    if (with.target != MPI_PROC_NULL) {
        MPI_Aint start = w->starts[with.target];
        fill(scratch, BLOCK_WORDS, 0, 0);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, with.target, 0, w->win);
        MPI_Get(scratch, BLOCK_WORDS, MPI_INT64_T, with.target, start, BLOCK_WORDS, MPI_INT64_T,
                w->win);
        MPI_Win_flush(with.target, w->win);
        right = holds(scratch, BLOCK_WORDS, w->team->rank, FENCED, 1);
        MPI_Accumulate(scratch, BLOCK_WORDS, MPI_INT64_T, with.target, start, BLOCK_WORDS,
                       MPI_INT64_T, MPI_SUM, w->win);
        MPI_Win_unlock(with.target, w->win);
    }
    MPI_Barrier(w->team->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, w->team->rank, 0, w->win);
    right &= holds(w->mine->block, BLOCK_WORDS, with.origin, FENCED, 2);
    MPI_Win_unlock(w->team->rank, w->win);
    return right;
}

/* Calls MPI_Win_post or MPI_Win_start with a group of one rank, or of none. */
static void open_with(int (*open)(MPI_Group, int, MPI_Win), int rank, const window *w)
{
    MPI_Group all, one = MPI_GROUP_EMPTY;
    MPI_Comm_group(w->team->comm, &all);
    if (rank != MPI_PROC_NULL)
        MPI_Group_incl(all, 1, &rank, &one);
    open(one, 0, w->win);
    if (rank != MPI_PROC_NULL)
        MPI_Group_free(&one);
    MPI_Group_free(&all);
}

static bool put_after_post(const window *w, partners with)
{
    open_with(MPI_Win_post, with.origin, w);
    open_with(MPI_Win_start, with.target, w);
    put_pattern(w, with.target, SHORT_WORDS, POSTED);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    return holds(w->mine->block, SHORT_WORDS, with.origin, POSTED, 1);
}

bool transfers_are_right(const window *w, reach which)
{
    partners with = w->team->with[which];
    bool right = put_between_fences(w, with);
    right &= double_under_lock(w, with);
    right &= put_after_post(w, with);
    return right;
}

/* All ranks draw tickets from rank 0's counter, and then race to swap its last value. */
bool atomics_are_right(const window *w)
{
    const MPI_Aint counter = MPI_Aint_add(w->starts[0], offsetof(exposed, counter));
    const int64_t one = 1, closed = -1, total = (int64_t)TICKETS * w->team->size;
    int64_t old, ticket_sum = 0;
    w->mine->counter = 0;
    MPI_Barrier(w->team->comm);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < TICKETS; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 0, counter, MPI_SUM, w->win);
        MPI_Win_flush(0, w->win);
        ticket_sum += old;
    }
    MPI_Allreduce(MPI_IN_PLACE, &ticket_sum, 1, MPI_INT64_T, MPI_SUM, w->team->comm);
    MPI_Compare_and_swap(&closed, &total, &old, MPI_INT64_T, 0, counter, w->win);
    MPI_Win_unlock_all(w->win);
    int winners = old == total;
    MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, w->team->comm);
    return ticket_sum == total * (total - 1) / 2 && winners == 1 && (old == total || old == closed);
}
