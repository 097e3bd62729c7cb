/* A call that returns a request, and MPI_Test on it, return while the target is outside MPI. */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <stdlib.h>

enum {
    AWAY,
    RETURNED
};

/* More than the credits of the message route cover, and than the rdma route's buffers hold. */
enum {
    WORDS = 3 * MIB / 4,
    SMALL_REQUESTS = 2000,
    MOST_GROWTH = 12 * MIB
};

typedef struct {
    struct window *w;
    int64_t *source, *result;
    MPI_Request requests[SMALL_REQUESTS];
    int count;
} trial;

static void large_accumulates(trial *t)
{
    MPI_Aint disp = word_disp(t->w, 1, 0);
    for (; t->count < 4; t->count++)
        MPI_Raccumulate(t->source, WORDS, MPI_INT64_T, 1, disp, WORDS, MPI_INT64_T,
                        t->count == 2 ? MPI_REPLACE : MPI_SUM, t->w->win, &t->requests[t->count]);
    MPI_Rget_accumulate(NULL, 0, MPI_INT64_T, t->result, WORDS, MPI_INT64_T, 1, disp, WORDS,
                        MPI_INT64_T, MPI_NO_OP, t->w->win, &t->requests[t->count++]);
}

static void large_put(trial *t)
{
    MPI_Rput(t->source, WORDS, MPI_INT64_T, 1, word_disp(t->w, 1, 0), WORDS, MPI_INT64_T, t->w->win,
             &t->requests[t->count++]);
}

/* The type is gone long before the operation is issued. */
static void large_get(trial *t)
{
    MPI_Datatype backwards;
    MPI_Type_vector(WORDS / 1024, 1024, -1024, MPI_INT64_T, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Rget(t->result + WORDS - 1024, 1, backwards, 1, word_disp(t->w, 1, WORDS - 1024), 1,
             backwards, t->w->win, &t->requests[t->count++]);
    MPI_Type_free(&backwards);
}

/* Each test sends the batch, and so uses up a credit. */
static void many_small_ones(trial *t)
{
    for (int done; t->count < test_rounds(SMALL_REQUESTS); t->count++) {
        MPI_Rget_accumulate(t->source, 1, MPI_INT64_T, t->result + t->count, 1, MPI_INT64_T, 1,
                            word_disp(t->w, 1, 0), 1, MPI_INT64_T, MPI_SUM, t->w->win,
                            &t->requests[t->count]);
        MPI_Test(&t->requests[t->count], &done, MPI_STATUS_IGNORE);
    }
}

/* Leaves the epoch open and the requests unfinished. */
static void issue_while_away(trial *t, void (*issue)(trial *))
{
    atomic_long *flags = flags_make(t->w->comm);
    t->count = 0;
    if (t->w->rank == 1) {
        flags[AWAY] = 1;
        require(flag_await_outside_mpi(&flags[RETURNED], 1), "a call waits for its target");
    } else if (t->w->rank == 0) {
        int done;
        flag_await(&flags[AWAY], 1);
        long before = heap_bytes();
        issue(t);
        MPI_Testall(t->count, t->requests, &done, MPI_STATUSES_IGNORE);
        check(heap_bytes() - before < MOST_GROWTH, "the heap grew by %ld", heap_bytes() - before);
        flags[RETURNED] = 1;
    }
    flags_free(flags);
}

static void check_multiples(const int64_t *words, int64_t factor)
{
    size_t wrong = 0;
    for (size_t i = 0; i < WORDS; i++)
        wrong += words[i] != factor * (int64_t)(i + 1);
    check_equal(wrong, 0);
}

static void calls_are_local(enum flavour flavour)
{
    static trial t;
    struct window *w = t.w = window_make(flavour, WORDS * sizeof(int64_t));
    t.source = test_alloc(w->size);
    t.result = test_alloc(w->size);
    for (int i = 0; i < WORDS; i++)
        t.source[i] = i + 1;
    greet_everyone(w->comm);
    MPI_Win_lock_all(0, w->win);

    /* The first meets a dynamic window whose regions the origin has yet to hear of. */
    issue_while_away(&t, large_accumulates);
    MPI_Waitall(t.count, t.requests, MPI_STATUSES_IGNORE);
    if (w->rank == 0)
        check_multiples(t.result, 2);

    /* A flush completes them too. */
    issue_while_away(&t, large_put);
    MPI_Win_flush_all(w->win);
    window_barrier(w);
    if (w->rank == 1)
        check_multiples(w->base, 1);
    MPI_Waitall(t.count, t.requests, MPI_STATUSES_IGNORE);

    issue_while_away(&t, large_get);
    MPI_Win_flush_local(1, w->win);
    if (w->rank == 0)
        check_multiples(t.result, 1);
    MPI_Waitall(t.count, t.requests, MPI_STATUSES_IGNORE);

    /* An accumulate with no request comes after them. */
    issue_while_away(&t, many_small_ones);
    if (w->rank == 0)
        check_equal(word_fetch(w, 1, 0, MPI_SUM, 1), t.count + 1);
    MPI_Win_unlock_all(w->win);
    for (int i = 0; i < t.count; i++)
        check_equal(t.result[i], i + 1);
    MPI_Waitall(t.count, t.requests, MPI_STATUSES_IGNORE);
    free(t.source);
    free(t.result);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(calls_are_local, ON_ALL & ~ON_SHARED)};
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
