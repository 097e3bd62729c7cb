/* Shared windows, contiguous or not: what shared_query returns is the memory that RMA reaches. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

struct part {
    char *base;
    MPI_Aint size;
    int unit;
};

static struct part query(const struct window *w, int rank)
{
    struct part part;
    MPI_Win_shared_query(w->win, rank, &part.size, &part.unit, &part.base);
    return part;
}

/* Rank 0 and every fourth after it has nothing. The others' sizes are no multiple of a word. */
static struct window *uneven_window(const char *noncontiguous)
{
    struct window_spec spec = {.flavour = FLAVOUR_SHARED, .unit = world_rank + 1};
    spec.size = (size_t)(world_rank % 4) * 2731;
    if (noncontiguous)
        spec.info = info_of("alloc_shared_noncontig", noncontiguous, NULL);
    struct window *w = window_make_with(spec);
    if (noncontiguous)
        MPI_Info_free(&spec.info);
    return w;
}

static void check_parts(const struct window *w)
{
    int first_with_memory = -1;
    for (int rank = w->ranks - 1; rank >= 0; rank--) {
        check_equal(query(w, rank).size, w->peers[rank].size);
        check_equal(query(w, rank).unit, w->peers[rank].unit);
        first_with_memory = w->peers[rank].size > 0 ? rank : first_with_memory;
    }
    check(w->size == 0 || query(w, w->rank).base == w->base, "my part is not at my base");
    struct part any = query(w, MPI_PROC_NULL);
    check_equal(any.size, first_with_memory < 0 ? 0 : w->peers[first_with_memory].size);
    if (first_with_memory >= 0) {
        check(any.base == query(w, first_with_memory).base, "MPI_PROC_NULL gives another part");
        check_equal(any.unit, w->peers[first_with_memory].unit);
    }
}

static void check_contiguous(const struct window *w)
{
    const char *end = NULL;
    for (int rank = 0; rank < w->ranks; rank++) {
        struct part part = query(w, rank);
        if (part.size == 0)
            continue;
        check(!end || part.base == end, "rank %d's part does not follow the one before", rank);
        end = part.base + part.size;
    }
}

static void synchronise(const struct window *w)
{
    MPI_Win_sync(w->win);
    MPI_Barrier(w->comm);
    MPI_Win_sync(w->win);
}

static void check_one_memory(const struct window *w)
{
    char buffer[3 * 2731];
    struct part next = query(w, w->next);
    int count = (int)next.size;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    fill_pattern(next.base, (size_t)next.size, (uint64_t)w->next);
    synchronise(w);
    check_pattern(w->base, w->size, (uint64_t)w->rank);
    MPI_Get(buffer, count, MPI_BYTE, w->next, 0, count, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    check_pattern(buffer, (size_t)count, (uint64_t)w->next);
    synchronise(w);

    fill_pattern(buffer, (size_t)count, 50 + (uint64_t)w->next);
    MPI_Put(buffer, count, MPI_BYTE, w->next, 0, count, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    synchronise(w);
    for (int rank = 0; rank < w->ranks; rank++)
        check_pattern(query(w, rank).base, w->peers[rank].size, 50 + (uint64_t)rank);
    MPI_Win_unlock_all(w->win);
}

static void contiguous(enum flavour flavour)
{
    const char *const hints[] = {NULL, "false", "yse"};
    (void)flavour;
    for (int i = 0; i < LENGTH(hints); i++) {
        test_case("contiguous, with alloc_shared_noncontig %s", hints[i] ? hints[i] : "unset");
        struct window *w = uneven_window(hints[i]);
        check_parts(w);
        check_contiguous(w);
        check_one_memory(w);
        window_free(w);
    }
}

static void noncontiguous(enum flavour flavour)
{
    (void)flavour;
    struct window *w = uneven_window("true");
    check_info(w->win, "alloc_shared_noncontig", "true");
    check_parts(w);
    check_one_memory(w);
    window_free(w);
}

static void nobody_has_memory(enum flavour flavour)
{
    struct window *w = window_make(flavour, 0);
    check_parts(w);
    window_free(w);
}

/* From MPI 4.1: a mapped window shows the memory of this node, and no bytes of any other. */
static void mapped_windows_answer(enum flavour flavour)
{
    struct window_spec spec = {.flavour = flavour, .size = 100 + (size_t)world_rank, .unit = 4};
    spec.expect_shareable = flavour == FLAVOUR_CREATE;
    if (spec.expect_shareable)
        spec.memory = alloc_shareable(spec.size);
    /* The node's segment is always mapped, but shareable memory only if that route is allowed. */
    const char *routes = getenv("OMPI_MCA_osc_rdmax_routes");
    bool maps_neighbours = !spec.expect_shareable || !routes || strstr(routes, "mapped");
    struct window *w = window_make_with(spec);
    MPI_Win_lock_all(0, w->win);
    fill_pattern(w->base, w->size, (uint64_t)w->rank);
    MPI_Win_sync(w->win);
    MPI_Barrier(w->comm);
    MPI_Win_sync(w->win);
    for (int rank = 0; rank < w->ranks; rank++) {
        struct part part = query(w, rank);
        bool shown = rank == w->rank || (maps_neighbours && window_is_near(w, rank));
        if (check_equal(part.size, shown ? w->peers[rank].size : 0) && shown) {
            check_equal(part.unit, 4);
            check_pattern(part.base, (size_t)part.size, (uint64_t)rank);
        }
    }
    MPI_Win_unlock_all(w->win);
    window_free(w);
    if (spec.memory)
        MPI_Free_mem(spec.memory);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(contiguous, ON_SHARED),
        SCENARIO(noncontiguous, ON_SHARED),
        SCENARIO(nobody_has_memory, ON_SHARED),
        SCENARIO(mapped_windows_answer, ON_ALLOCATED | ON_CREATED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
