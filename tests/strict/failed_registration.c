/* A registration fails on one rank: at creation, at attach, or for an origin buffer. */
#include "sabotage.h"

#include <stdlib.h>

/* Collective. Disarms the countdown, and says whether it ran out on the victim. */
static bool struck(int victim)
{
    int left = sabotage_set("fail_registration", 0);
    MPI_Bcast(&left, 1, MPI_INT, victim, MPI_COMM_WORLD);
    return left == 0;
}

static void arm(int victim, int nth)
{
    sabotage_set("fail_registration", world_rank == victim ? nth : 0);
}

static bool creation_fails(enum flavour flavour, int victim, int nth)
{
    test_case("registration %d of rank %d fails in creation", nth, victim);
    struct window_spec spec = {flavour, .size = flavour == FLAVOUR_DYNAMIC ? 0 : 4 * KIB};
    int code;
    arm(victim, nth);
    complaints_catch();
    struct window *w = window_try(spec, &code);
    int complaints = complaints_count("regist");
    bool failed = struck(victim);
    require(!w == failed, "creation gave class %d", error_class(code));
    check_equal(complaints, failed);
    if (!w) {
        w = window_make(flavour, 4 * KIB);
        check_window_works(w);
    }
    window_free(w);
    return failed;
}

/* Fails each of each rank's registrations in turn. */
static void creation(enum flavour flavour)
{
    int faults = 0;
    for (int victim = 0; victim < world_ranks; victim++)
        for (int nth = 1; creation_fails(flavour, victim, nth); nth++)
            faults++;
    check(faults > 0, "creation registered nothing");
}

static void attach(int victim)
{
    test_case("the registration of rank %d fails in attach", victim);
    struct window *w = window_make(FLAVOUR_DYNAMIC, 4 * KIB);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_class(MPI_Win_detach(w->win, w->base), MPI_SUCCESS);
    arm(victim, 1);
    int code = MPI_Win_attach(w->win, w->base, (MPI_Aint)w->size);
    check(struck(victim), "attach registered nothing");
    check_class(code, world_rank == victim ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS);
    if (world_rank == victim) {
        check_class(MPI_Win_detach(w->win, w->base), MPI_ERR_BASE);
        check_class(MPI_Win_attach(w->win, w->base, (MPI_Aint)w->size), MPI_SUCCESS);
    }
    check_window_works(w);
    window_free(w);
}

/* The component may fall back on bounce buffers or give up, but not lose the data in silence. */
static void origin_buffer(int victim)
{
    test_case("rank %d cannot register an origin buffer", victim);
    struct window *w = window_make(FLAVOUR_CREATE, MIB);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    char *data = test_alloc(MIB);
    fill_pattern(data, MIB, 1);
    int failed = 0;
    arm(victim, 1);
    if (w->rank == victim) {
        check_class(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_SUCCESS);
        failed |= MPI_Put(data, MIB, MPI_BYTE, w->next, 0, MIB, MPI_BYTE, w->win);
        failed |= MPI_Win_unlock(w->next, w->win);
    }
    bool was_struck = struck(victim);
    MPI_Bcast(&failed, 1, MPI_INT, victim, w->comm);
    check(was_struck || !failed, "the put failed with no fault");
    if (!failed && w->previous == victim)
        check_pattern(w->base, MIB, 1);
    window_free(w);
    free(data);
}

int main(int argc, char **argv)
{
    test_start(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    creation(FLAVOUR_CREATE);
    creation(FLAVOUR_ALLOCATE);
    creation(FLAVOUR_DYNAMIC);
    for (int victim = 0; victim < world_ranks; victim++) {
        attach(victim);
        origin_buffer(victim);
    }
    test_case("the end");
    check_equal(count_deregistrations(), count_registrations());
    return test_finish();
}
