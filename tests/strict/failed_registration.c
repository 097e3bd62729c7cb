/* A registration fails on one rank: at creation, at attach, or for an origin buffer. With an
 * argument, creation is expected to fall back on messages. */
#include "sabotage.h"

#include <stdlib.h>
#include <string.h>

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

/* Unless a BTL is named, messages take over. Each process says so the first time. */
static bool creation_falls_back(enum flavour flavour, int victim, int nth)
{
    static bool has_said[64];
    test_case("registration %d of rank %d fails in creation", nth, victim);
    MPI_Win win;
    char memory[256] = {0}, *base = memory, routes[MPI_MAX_INFO_VAL + 1] = "", data[sizeof memory];
    MPI_Aint there = 0, here;
    arm(victim, nth);
    complaints_catch();
    int code;
    if (flavour == FLAVOUR_CREATE)
        code = MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else if (flavour == FLAVOUR_ALLOCATE)
        code = MPI_Win_allocate(sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    else
        code = MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    int complaints = complaints_count("regist"), found, next = (world_rank + 1) % world_ranks;
    int previous = (world_rank + world_ranks - 1) % world_ranks;
    bool failed = struck(victim);
    require(code == MPI_SUCCESS, "creation gave class %d", error_class(code));
    check_equal(complaints, failed && !has_said[victim]);
    has_said[victim] |= failed;

    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, "rdmax_routes", MPI_MAX_INFO_VAL, routes, &found);
    MPI_Info_free(&info);
    check(strstr(routes, failed ? "message" : "rdma"), "the routes are \"%s\"", routes);
    if (flavour == FLAVOUR_DYNAMIC) {
        MPI_Win_attach(win, memory, sizeof memory);
        MPI_Get_address(memory, &here);
        MPI_Sendrecv(&here, 1, MPI_AINT, previous, 0, &there, 1, MPI_AINT, next, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    fill_pattern(data, sizeof data, (uint64_t)world_rank);
    MPI_Win_fence(0, win);
    MPI_Put(data, sizeof data, MPI_BYTE, next, there, sizeof data, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    check_pattern(base, sizeof data, (uint64_t)previous);
    MPI_Win_free(&win);
    return failed;
}

static bool (*create_with_fault)(enum flavour flavour, int victim, int nth);

/* Fails each of each rank's registrations in turn. */
static void creation(enum flavour flavour)
{
    int faults = 0;
    for (int victim = 0; victim < world_ranks; victim++)
        for (int nth = 1; create_with_fault(flavour, victim, nth); nth++)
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
    create_with_fault = argc > 1 ? creation_falls_back : creation_fails;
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
