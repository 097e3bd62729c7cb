/* Tries one flavour of window, and prints a row for each route that it finds. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

static const char *const flavour_names[FLAVOUR_COUNT] = {"allocated", "shared", "created",
                                                         "dynamic"};
static const char *const route_names[ROUTE_COUNT + 1] = {"mapped", "single-copy", "rdma", "message",
                                                         "unknown"};

/* A rank that is alone on its host is its own near target. */
typedef enum {
    ITSELF,
    SAME_HOST,
    OTHER_HOST,
    DISTANCE_COUNT
} distance;

static const char *const distance_names[DISTANCE_COUNT] = {"itself", "same host", "other host"};

/* The pairs of ranks that are alike in distance and route. */
typedef struct {
    distance how_far;
    route taken; /* ROUTE_COUNT if no counter shows it */
    int pairs, lowest_origin;
} row;

static bool create(flavour which, window *w)
{
    MPI_Comm comm = w->team->comm;
    const MPI_Aint size = sizeof(exposed);
    int status;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    if (which == CREATED || which == DYNAMIC)
        w->mine = allocate(size);
    if (which == ALLOCATED)
        status = MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, (void *)&w->mine, &w->win);
    else if (which == SHARED)
        status = MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, comm, (void *)&w->mine, &w->win);
    else if (which == CREATED)
        status = MPI_Win_create(w->mine, size, 1, MPI_INFO_NULL, comm, &w->win);
    else
        status = MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &w->win);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    return status == MPI_SUCCESS;
}

/* The other ranks may be anywhere in an epoch, so the job cannot go on. */
static void on_error(MPI_Win *win, int *code, ...)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    (void)win;
    MPI_Error_string(*code, text, &length);
    printf("advice: Run again with --mca osc_base_verbose 1 to see the cause.\n"
           "verdict: FAILED: a call on rank %d gave %s\n",
           world_rank, text);
    (void)fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
}

static void expose(flavour which, window *w)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);

    MPI_Aint start = 0;
    w->mine->timed = 0;
    if (which == DYNAMIC) {
        MPI_Win_attach(w->win, w->mine, sizeof(exposed));
        MPI_Get_address(w->mine, &start);
    }
    w->starts = allocate(w->team->size * sizeof *w->starts);
    MPI_Allgather(&start, 1, MPI_AINT, w->starts, 1, MPI_AINT, w->team->comm);
}

static int world_rank_of(const team *ranks, int rank)
{
    MPI_Group group, world;
    int found;
    MPI_Comm_group(ranks->comm, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &rank, world, &found);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return found;
}

void print_heading(void)
{
    say("\n%-10s %-11s %-12s %5s  %-12s %9s %9s %9s  %s\n", "window", "target", "route", "pairs",
        "timed pair", "put us", "get us", "fetch us", "data");
}

/* One pair is timed, while the other ranks wait in MPI. */
static void print_row(flavour which, const window *w, int target, row line, bool wrong)
{
    struct {
        latencies times;
        int target;
    } timed = {{0, 0, 0}, 0};
    char pair[TEXT_SIZE];
    if (line.lowest_origin == world_rank) {
        timed.times = measure(w, target);
        timed.target = world_rank_of(w->team, target);
    }
    MPI_Bcast(&timed, sizeof timed, MPI_BYTE, line.lowest_origin, MPI_COMM_WORLD);
    (void)snprintf(pair, sizeof pair, "%d -> %d", line.lowest_origin, timed.target);
    say("%-10s %-11s %-12s %5d  %-12s %9.3f %9.3f %9.3f  %s\n", flavour_names[which],
        distance_names[line.how_far], route_names[line.taken], line.pairs, pair, timed.times.put,
        timed.times.get, timed.times.fetch, wrong ? "WRONG" : "right");
}

static row gather_row(distance how_far, route taken, bool member)
{
    row line = {how_far, taken, member, member ? world_rank : world_size};
    MPI_Allreduce(MPI_IN_PLACE, &line.pairs, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (line.pairs)
        MPI_Allreduce(MPI_IN_PLACE, &line.lowest_origin, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return line;
}

/* Wrong data may be the doing of either partner, so it marks every row of the reach. */
static void try_reach(flavour which, window *w, reach tried, findings *found)
{
    const int target = w->team->with[tried].target;
    if (!on_any_rank(target != MPI_PROC_NULL))
        return;
    route_watch watch = watch_routes(&w->win);
    bool wrong = on_any_rank(!transfers_are_right(w, tried));
    route my_route = end_watch(&watch);
    found->wrong |= wrong;

    distance my_distance = tried == FAR ? OTHER_HOST : target == w->team->rank ? ITSELF : SAME_HOST;
    for (distance how_far = 0; how_far < DISTANCE_COUNT; how_far++) {
        for (route taken = 0; taken <= ROUTE_COUNT; taken++) {
            bool member = target != MPI_PROC_NULL && how_far == my_distance && taken == my_route;
            row line = gather_row(how_far, taken, member);
            if (!line.pairs)
                continue;
            print_row(which, w, target, line, wrong);
            if (taken == ROUTE_COUNT)
                found->foreign = true;
            else if (how_far != ITSELF)
                found->used[which][tried][taken] = true;
            if (taken == MESSAGE && tried == FAR) {
                found->lacks_thread |= !has_thread(w->win);
                read_carrier(w->win, found->carrier);
            }
            if (taken == RDMA)
                read_btl(w->win, found->btl);
        }
    }
}

static void use(flavour which, window *w, findings *found)
{
    expose(which, w);
    for (reach tried = 0; tried < REACH_COUNT; tried++)
        try_reach(which, w, tried, found);
    if (on_any_rank(!atomics_are_right(w))) {
        say("%-10s atomic operations gave WRONG results\n", flavour_names[which]);
        found->wrong = true;
    }
    if (which == DYNAMIC)
        MPI_Win_detach(w->win, w->mine);
    free(w->starts);
}

void try_flavour(flavour which, const team *ranks, findings *found)
{
    window w = {.team = ranks};
    begin_stage("trying windows of the flavour ", flavour_names[which]);
    bool made = create(which, &w);
    if (on_any_rank(!made)) {
        say("%-10s could NOT be created\n", flavour_names[which]);
        found->refused = true;
    } else if (on_any_rank(!is_served(w.win))) {
        say("%-10s was served by ANOTHER component\n", flavour_names[which]);
        found->foreign = true;
    } else {
        use(which, &w, found);
    }
    /* rdmax fails on all ranks of a window or on none. */
    if (made)
        MPI_Win_free(&w.win);
    if (which == CREATED || which == DYNAMIC)
        free(w.mine);
}
