/* What a window costs a rank of a real job: memory, and the other processes that it has dealt with.
 * Every host has the same number of ranks. */
#include "scale/held.h"
#include "scale/records.h"
#include "support/scenario.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WINDOWS = 8
};

static int ranks_on_node;

/* These are bare, since a proved window needs collectives of the host's, which meet other ranks. */
static MPI_Win make_window(void)
{
    static int64_t word;
    MPI_Win win;
    MPI_Win_create(&word, sizeof word, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_info(win, "osc_component", "rdmax");
    check_info(win, "rdmax_routes",
               ranks_on_node > 1 ? "mapped,single-copy,message" : "mapped,message");
    return win;
}

static int doublings(void)
{
    int count = 0;
    while (1 << count < world_ranks)
        count++;
    return count;
}

static bool is_large(void)
{
    const char *small = getenv("OMPI_MCA_osc_rdmax_small_ranks");
    return world_ranks > (small ? strtol(small, NULL, 10) : 64);
}

static void idle_windows(enum flavour flavour)
{
    MPI_Win first = make_window(), idle[WINDOWS];
    MPI_Win_fence(0, first);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, first);
    long found[2] = {count_known_processes() - ranks_on_node, -held_bytes(ranks_on_node)};
    for (int i = 0; i < WINDOWS; i++)
        idle[i] = make_window();
    found[1] = (found[1] + held_bytes(ranks_on_node)) / WINDOWS;
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&idle[i]);
    MPI_Win_free(&first);

    check(!is_large() || found[0] <= 2 * doublings(), "creation and fence meet %ld far ranks",
          found[0]);
    MPI_Allreduce(MPI_IN_PLACE, &found[0], 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &found[1], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    found[1] /= world_ranks;
    check(found[1] > 0 && found[1] < 32 * (long)KIB, "an idle window costs %ld bytes", found[1]);
    if (world_rank == 0)
        printf("%d ranks: %ld bytes for each idle window; %ld of %d far ranks met\n", world_ranks,
               found[1], found[0], world_ranks - ranks_on_node);

    struct window *w = window_make(flavour, 8);
    check_ring(w, w->size, 1);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(idle_windows, ON_CREATED)};
    const char *local = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    ranks_on_node = local ? (int)strtol(local, NULL, 10) : 1;
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
