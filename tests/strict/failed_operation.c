/* The first, second, third... BTL operation of an epoch fails on one rank. That rank hears of it by
 * its next synchronisation, nobody hangs, and the window can be freed.
 *
 * With the argument `dead`, all that rank's later operations fail too, as if its card had died. */
#include "sabotage.h"

#include <limits.h>
#include <string.h>

enum {
    MAX_RANKS = 8,
    /* A rank that spins on a lock has no last operation. */
    MAX_NTH = 60
};

struct memory {
    long counter, constant;
    long slots[MAX_RANKS];
};

struct trial {
    struct window *w;
    int error; /* the first that this rank saw */
    long value, one;
    long fetched[MAX_RANKS], got[MAX_RANKS];
};

static bool dead;

static bool worked(struct trial *t, int code)
{
    if (t->error == MPI_SUCCESS)
        t->error = code;
    return code == MPI_SUCCESS;
}

static void work_on(struct trial *t, int target)
{
    const struct window *w = t->w;
    MPI_Aint slot = window_disp(w, target, offsetof(struct memory, slots[w->rank]));
    MPI_Aint constant = window_disp(w, target, offsetof(struct memory, constant));
    MPI_Aint counter = window_disp(w, target, offsetof(struct memory, counter));
    worked(t, MPI_Put(&t->value, 1, MPI_LONG, target, slot, 1, MPI_LONG, w->win));
    worked(t, MPI_Get(&t->got[target], 1, MPI_LONG, target, constant, 1, MPI_LONG, w->win));
    worked(t, MPI_Fetch_and_op(&t->one, &t->fetched[target], MPI_LONG, target, counter, MPI_SUM,
                               w->win));
}

static void work_on_all(struct trial *t)
{
    for (int target = 0; target < t->w->ranks; target++)
        work_on(t, target);
}

static void fence(struct trial *t)
{
    if (worked(t, MPI_Win_fence(0, t->w->win)))
        work_on_all(t);
    worked(t, MPI_Win_fence(MPI_MODE_NOSUCCEED, t->w->win));
}

static void pscw(struct trial *t)
{
    MPI_Group all;
    MPI_Win win = t->w->win;
    MPI_Win_get_group(win, &all);
    bool posted = worked(t, MPI_Win_post(all, 0, win));
    if (worked(t, MPI_Win_start(all, 0, win))) {
        work_on_all(t);
        worked(t, MPI_Win_complete(win));
    }
    if (posted)
        worked(t, MPI_Win_wait(win));
    MPI_Group_free(&all);
}

/* All go for the same locks, so a rank that fails while it holds one has others waiting. */
static void exclusive_locks(struct trial *t)
{
    for (int target = 0; target < t->w->ranks; target++) {
        if (!worked(t, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, t->w->win)))
            continue;
        work_on(t, target);
        worked(t, MPI_Win_unlock(target, t->w->win));
    }
}

static void read_by_request(struct trial *t, int target)
{
    MPI_Request request;
    MPI_Aint constant = window_disp(t->w, target, offsetof(struct memory, constant));
    long value = 0;
    if (worked(t,
               MPI_Rget(&value, 1, MPI_LONG, target, constant, 1, MPI_LONG, t->w->win, &request)) &&
        worked(t, MPI_Wait(&request, MPI_STATUS_IGNORE)))
        check_equal(value, 100 + target);
}

static void lock_all(struct trial *t)
{
    if (!worked(t, MPI_Win_lock_all(0, t->w->win)))
        return;
    for (int target = 0; target < t->w->ranks; target++)
        read_by_request(t, target);
    work_on_all(t);
    worked(t, MPI_Win_flush_all(t->w->win));
    worked(t, MPI_Win_unlock_all(t->w->win));
}

static const struct epoch {
    const char *name;
    void (*run)(struct trial *);
} epochs[] = {{"fence", fence}, {"pscw", pscw}, {"lock", exclusive_locks}, {"lock_all", lock_all}};

/* Whoever saw no error must have had all its operations done. */
static void check_successes(const struct trial *t)
{
    const struct window *w = t->w;
    const struct memory *memory = w->base;
    int errors[MAX_RANKS], successes = 0;
    MPI_Allgather(&t->error, 1, MPI_INT, errors, 1, MPI_INT, w->comm);
    for (int rank = 0; rank < w->ranks; rank++) {
        if (t->error == MPI_SUCCESS)
            check_equal(t->got[rank], 100 + rank);
        /* A target whose own wait failed may be ahead of its origins. */
        if (errors[rank] == MPI_SUCCESS && t->error == MPI_SUCCESS) {
            check_equal(memory->slots[rank], 200 + rank);
            successes++;
        }
    }
    check(memory->counter >= successes && memory->counter <= w->ranks,
          "the counter is %ld after %d successes", memory->counter, successes);
}

/* Returns whether the victim made as many as `nth` operations. */
static bool try_fault(enum flavour flavour, const struct epoch *epoch, int victim, int nth)
{
    struct window *w = window_make(flavour, sizeof(struct memory));
    struct trial t = {w, MPI_SUCCESS, .value = 200 + w->rank, .one = 1};
    ((struct memory *)w->base)->constant = 100 + w->rank;
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    window_barrier(w);

    int run = dead ? INT_MAX : 1;
    sabotage_set("fail_run", run);
    sabotage_set("fail_operation", w->rank == victim ? nth : 0);
    epoch->run(&t);
    check_successes(&t);
    worked(&t, MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    int struck = dead ? sabotage_set("fail_run", run) < run : !sabotage_set("fail_operation", 0);
    MPI_Bcast(&struck, 1, MPI_INT, victim, w->comm);
    if (!struck)
        sabotage_set("fail_operation", 0);

    if (!struck)
        check_class(t.error, MPI_SUCCESS);
    else if (w->rank == victim || t.error != MPI_SUCCESS)
        check_class(t.error, MPI_ERR_OTHER);
    window_free(w);
    sabotage_set("fail_operation", 0);
    return struck;
}

/* The victim and the manner of failure change from one operation to the next. */
static void try_each_operation(enum flavour flavour, const struct epoch *epoch)
{
    int nth = 1;
    for (; nth <= MAX_NTH; nth++) {
        int victim = (nth / 2 + (int)flavour) % world_ranks, at_posting = (nth + (int)flavour) % 2;
        test_case("%s: operation %d of rank %d fails %s", epoch->name, nth, victim,
                  at_posting ? "at posting" : "in its callback");
        sabotage_set("fail_at_posting", at_posting);
        if (!try_fault(flavour, epoch, victim, nth))
            break;
    }
    check(nth > 1, "the epoch made no BTL operation");
}

int main(int argc, char **argv)
{
    test_start(&argc, &argv);
    require(world_ranks <= MAX_RANKS, "this test takes at most %d ranks", MAX_RANKS);
    dead = argc > 1 && strcmp(argv[1], "dead") == 0;
    /* Open MPI gives some errors of requests to this handler. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    static const enum flavour flavours[] = {FLAVOUR_CREATE, FLAVOUR_ALLOCATE, FLAVOUR_DYNAMIC};
    for (int i = 0; i < LENGTH(flavours); i++)
        for (int j = 0; j < LENGTH(epochs); j++)
            try_each_operation(flavours[i], &epochs[j]);

    test_case("after the faults");
    struct window *w = window_make(FLAVOUR_CREATE, KIB);
    check_window_works(w);
    window_free(w);
    return test_finish();
}
