/* Accesses whose displacement or buffer address does not tell where the data is. */
#include "scenarios.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    REGIONS = 4,
    INTS = 300, /* of each region that an access covers */
    TOTAL = REGIONS * INTS
};

static void fill_values(int *values, int count, int rank, int factor)
{
    for (int i = 0; i < count; i++)
        values[i] = factor * (rank * TOTAL + i + 1);
}

/* Collective. The regions' addresses on the next rank, as one type. */
static MPI_Datatype type_of_next(const struct window *w, int *const *regions, int count)
{
    MPI_Aint own[REGIONS], next[REGIONS];
    MPI_Datatype type;
    for (int i = 0; i < count; i++)
        MPI_Get_address(regions[i], &own[i]);
    MPI_Sendrecv(own, count, MPI_AINT, w->previous, 0, next, count, MPI_AINT, w->next, 0, w->comm,
                 MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(count, INTS, next, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Puts values into all the next rank's regions in one call, adds them twice more, and gets them. */
static void check_spanning(const struct window *w, int *const *regions, int count)
{
    MPI_Datatype type = type_of_next(w, regions, count);
    int values[TOTAL], n = count * INTS;
    size_t size = (size_t)n * sizeof(int);
    fill_values(values, n, w->rank, 1);
    int *origin = memory_make(true, values, size);
    int *fetched = memory_make(true, NULL, size), *got = memory_make(true, NULL, size);

    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(origin, n, MPI_INT, w->next, 0, 1, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(origin, n, MPI_INT, w->next, 0, 1, type, MPI_SUM, w->win);
    MPI_Get_accumulate(origin, n, MPI_INT, fetched, n, MPI_INT, w->next, 0, 1, type, MPI_SUM,
                       w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, n, MPI_INT, w->next, 0, 1, type, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);

    fill_values(values, n, w->rank, 2);
    check_memory(fetched, values, size);
    fill_values(values, n, w->rank, 3);
    check_memory(got, values, size);
    fill_values(values, n, w->previous, 3);
    for (int i = 0; i < count; i++)
        check_memory(regions[i], values + i * INTS, INTS * sizeof(int));
    memory_free(origin);
    memory_free(fetched);
    memory_free(got);
    MPI_Type_free(&type);
}

/* Host and device regions alternate, and change places in the second turn. */
void mixed_regions(enum flavour flavour)
{
    struct window *w = placed_window((struct window_spec){flavour, .size = 8}, NO_RANK);
    for (int turn = 0; turn < 2; turn++) {
        int *regions[REGIONS];
        for (int i = 0; i < REGIONS; i++) {
            regions[i] = memory_make((i + turn + w->rank) % 2, NULL, INTS * sizeof(int));
            MPI_Win_attach(w->win, regions[i], INTS * sizeof(int));
        }
        check_spanning(w, regions, REGIONS);
        for (int i = 0; i < REGIONS; i++) {
            MPI_Win_detach(w->win, regions[i]);
            memory_free(regions[i]);
        }
    }
    placed_window_free(w);
}

/* One contiguous access runs off the end of a device region into a host region, and another from
 * that page of the host into the next allocation on the device. */
void adjacent_regions(enum flavour flavour)
{
    struct window *w = placed_window((struct window_spec){flavour, .size = 8}, NO_RANK);
    size_t page = (size_t)getpagesize();
    char *first = memory_make(true, NULL, page), *second = memory_make(true, NULL, page);
    char *host = first + page;
    require(second == host + page && mprotect(host, page, PROT_READ | PROT_WRITE) == 0,
            "no page of the host lies between two allocations");
    int *regions[] = {(int *)host - INTS, (int *)host, (int *)second - INTS, (int *)second};
    for (int i = 0; i < LENGTH(regions); i++)
        MPI_Win_attach(w->win, regions[i], INTS * sizeof(int));
    check_spanning(w, regions, LENGTH(regions));
    for (int i = 0; i < LENGTH(regions); i++)
        MPI_Win_detach(w->win, regions[i]);
    memory_free(first);
    memory_free(second);
    placed_window_free(w);
}

/* The buffer is MPI_BOTTOM, and the type leads to two allocations on the device. */
static void from_bottom(struct window *w)
{
    int values[2 * INTS], *halves[2], zeros[INTS] = {0};
    MPI_Aint addresses[2];
    MPI_Datatype type;
    fill_values(values, 2 * INTS, w->rank, 1);
    for (int i = 0; i < 2; i++) {
        halves[i] = memory_make(true, values + i * INTS, sizeof zeros);
        MPI_Get_address(halves[i], &addresses[i]);
    }
    MPI_Type_create_hindexed_block(2, INTS, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);

    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(MPI_BOTTOM, 1, type, w->next, 0, 2 * INTS, MPI_INT, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < 2; i++)
        memory_copy(halves[i], zeros, sizeof zeros);
    MPI_Get(MPI_BOTTOM, 1, type, w->next, 0, 2 * INTS, MPI_INT, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);

    for (int i = 0; i < 2; i++) {
        check_memory(halves[i], values + i * INTS, sizeof zeros);
        memory_free(halves[i]);
    }
    fill_values(values, 2 * INTS, w->previous, 1);
    check_memory(w->base, values, sizeof values);
    MPI_Type_free(&type);
}

void absolute_addresses(enum flavour flavour)
{
    on_each_placement((struct window_spec){flavour, .size = 2 * INTS * sizeof(int)}, from_bottom);
}
