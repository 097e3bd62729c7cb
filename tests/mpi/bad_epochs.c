/* Calls outside their epoch, and epochs that clash, are refused and leave the window usable.
 * loose.c has those that are carried out. */
#include "refusal.h"

#define check_out_of_turn(call) check_refused(call, MPI_ERR_RMA_SYNC)

static void check_no_epoch(const struct window *w)
{
    int done;
    for (int target = 0; target < w->ranks; target++) {
        check_calls_refused(w, EVERY_CALL, access_to(w, target), MPI_ERR_RMA_SYNC);
        check_out_of_turn(MPI_Win_unlock(target, w->win));
    }
    check_out_of_turn(MPI_Win_unlock_all(w->win));
    check_out_of_turn(MPI_Win_complete(w->win));
    check_out_of_turn(MPI_Win_wait(w->win));
    check_out_of_turn(MPI_Win_test(w->win, &done));
}

static void outside_any_epoch(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    check_no_epoch(w);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Win_unlock(w->next, w->win);
    check_no_epoch(w);

    MPI_Win_lock_all(0, w->win);
    MPI_Win_unlock_all(w->win);
    check_no_epoch(w);

    MPI_Win_fence(0, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_no_epoch(w);
    guarded_free(w);
}

static void check_cannot_free(const struct window *w)
{
    MPI_Win copy = w->win;
    check_out_of_turn(MPI_Win_free(&copy));
    require(copy == w->win, "the window was freed in an open epoch");
}

static void inside_a_lock(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    check_out_of_turn(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win));
    check_out_of_turn(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win));
    check_out_of_turn(MPI_Win_lock_all(0, w->win));
    check_out_of_turn(MPI_Win_unlock_all(w->win));
    check_out_of_turn(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win));
    if (w->ranks > 1) {
        check_calls_refused(w, EVERY_CALL, access_to(w, w->rank), MPI_ERR_RMA_SYNC);
        check_out_of_turn(MPI_Win_unlock(w->rank, w->win));
    }
    check_cannot_free(w);
    MPI_Win_unlock(w->next, w->win);
    guarded_free(w);
}

static void inside_lock_all(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    MPI_Win_lock_all(0, w->win);
    check_out_of_turn(MPI_Win_lock_all(0, w->win));
    check_out_of_turn(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win));
    check_out_of_turn(MPI_Win_unlock(w->next, w->win));
    check_cannot_free(w);
    MPI_Win_unlock_all(w->win);
    guarded_free(w);
}

static void check_cannot_lock_after_a_get(const struct window *w, int64_t *got)
{
    MPI_Get(got, 1, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win);
    check_out_of_turn(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win));
    check_out_of_turn(MPI_Win_lock_all(0, w->win));
}

static void inside_post_and_start(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    MPI_Group origin = group_of_rank(w, w->previous), target = group_of_rank(w, w->next);
    int64_t got = 0;
    MPI_Win_post(origin, 0, w->win);
    check_out_of_turn(MPI_Win_post(origin, 0, w->win));
    check_calls_refused(w, EVERY_CALL, access_to(w, w->next), MPI_ERR_RMA_SYNC);
    check_cannot_free(w);
    MPI_Win_start(target, 0, w->win);
    check_out_of_turn(MPI_Win_start(target, 0, w->win));
    if (w->ranks > 1)
        check_calls_refused(w, EVERY_CALL, access_to(w, w->rank), MPI_ERR_RMA_SYNC);
    check_cannot_lock_after_a_get(w, &got);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    check_equal(got, own_words(w)[0]);
    check_no_epoch(w);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    guarded_free(w);
}

static void group_with_a_stranger(enum flavour flavour)
{
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = 8, .comm = MPI_COMM_SELF});
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_class(MPI_Win_post(world, 0, w->win), MPI_ERR_GROUP);
    check_class(MPI_Win_start(world, 0, w->win), MPI_ERR_GROUP);
    check_ring(w, w->size, 1);
    MPI_Group_free(&world);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(outside_any_epoch, ON_ALL),     SCENARIO(inside_a_lock, ON_ALL),
        SCENARIO(inside_lock_all, ON_ALL),       SCENARIO(inside_post_and_start, ON_ALL),
        SCENARIO(group_with_a_stranger, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
