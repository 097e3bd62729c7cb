/* The cases in which rdmax is loaded and yet must leave the window to another component, and what
 * carries its messages when it does not. Every other test shows it winning with no setting. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MPI_Win plain_window(int **counter)
{
    MPI_Win win;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, counter, &win);
    check(mappings_named("mca_osc_rdmax") > 0, "rdmax is not loaded");
    return win;
}

static void count_and_free(MPI_Win win, int *counter)
{
    int one = 1;
    *counter = 0;
    MPI_Win_fence(0, win);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    check_equal(*counter, world_rank == 0 ? world_ranks : 0);
    MPI_Win_free(&win);
}

/* Stock components publish no name, so the job must allow only the one that is meant. */
static void check_served_by_another(const char *component)
{
    int *counter;
    char allowed[64];
    test_case("leaving the window to osc/%s", component);
    snprintf(allowed, sizeof allowed, "rdmax,%s", component);
    const char *setting = getenv("OMPI_MCA_osc");
    require(setting && !strcmp(setting, allowed), "the job must allow just %s", allowed);
    MPI_Win win = plain_window(&counter);
    check_info(win, "osc_component", "(absent)");
    count_and_free(win, counter);
}

/* For a PML with a network of its own, and no other component that can serve across nodes. */
static void serves_if_no_other_can(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    check_info(w->win, "rdmax_carrier", "pml");
    check_ring(w, w->size, 1);
    window_free(w);
}

static void ranks_below_ucx(enum flavour flavour)
{
    (void)flavour;
    check_served_by_another("ucx");
}

static void obeys_a_low_priority(enum flavour flavour)
{
    (void)flavour;
    check_served_by_another("sm");
}

static void check_carrier(enum flavour flavour, const char *carrier)
{
    struct window *w = window_make(flavour, 100000);
    check_info(w->win, "rdmax_carrier", carrier);
    check_ring(w, w->size, 1);
    window_free(w);
}

static void a_btl_carries_messages(enum flavour flavour)
{
    check_carrier(flavour, "btl");
}

static void own_connections_carry_messages(enum flavour flavour)
{
    check_carrier(flavour, "tcp");
}

static void libfabric_carries_messages(enum flavour flavour)
{
    check_carrier(flavour, "libfabric");
}

static void ucp_carries_messages(enum flavour flavour)
{
    check_carrier(flavour, "ucp");
}

static void the_pml_carries_messages(enum flavour flavour)
{
    check_carrier(flavour, "pml");
}

int main(int argc, char **argv)
{
    const unsigned across_nodes = (ON_ALL & ~ON_SHARED) | IF_NAMED;
    const struct scenario scenarios[] = {
        SCENARIO(ranks_below_ucx, ON_ALLOCATED | IF_NAMED),
        SCENARIO(serves_if_no_other_can, ON_ALLOCATED | IF_NAMED),
        SCENARIO(obeys_a_low_priority, ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_btl_carries_messages, across_nodes),
        SCENARIO(libfabric_carries_messages, across_nodes),
        SCENARIO(own_connections_carry_messages, across_nodes),
        SCENARIO(ucp_carries_messages, across_nodes),
        SCENARIO(the_pml_carries_messages, across_nodes),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
