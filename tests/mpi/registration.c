/* Regression test for open-mpi/ompi PR 9358, second fault. The selected BTL alone decides whether
 * memory is registered: btl/ofi needs it on one node too, and the shared-memory BTL never does. */
#include "support/scenario.h"

#include <stdlib.h>

static void use(const struct window *w)
{
    check_ring(w, w->size, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    word_fetch(w, w->next, 0, MPI_REPLACE, 5);
    check_equal(word_get(w, w->next, 0), 5);
    MPI_Win_unlock(w->next, w->win);
}

static void the_network_registers(enum flavour flavour)
{
    struct window *w = window_make(flavour, 4096);
    check_info(w->win, "rdmax_btl", getenv("RDMAX_EXPECT_BTL"));
    check_info(w->win, "rdmax_registered", "true");
    check(live_registrations() > 0, "the window holds no registration");
    use(w);
    unsigned long long by_rdma = window_counted(w, ROUTE_RDMA);
    MPI_Allreduce(MPI_IN_PLACE, &by_rdma, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, w->comm);
    check(by_rdma > 0, "nothing went by RDMA");
    window_free(w);
    check_equal(live_registrations(), 0);
}

static void the_network_registers_attached_memory(enum flavour flavour)
{
    char memory[100];
    struct window *w = window_make(flavour, 0);
    MPI_Win_attach(w->win, memory, sizeof memory);
    unsigned long long released = count_deregistrations();
    MPI_Win_detach(w->win, memory);
    check(count_deregistrations() > released, "detaching released no registration");
    unsigned long long made = count_registrations();
    MPI_Win_attach(w->win, memory, sizeof memory);
    check(count_registrations() > made, "attaching registered nothing");
    window_free(w);
}

static void shared_memory_does_not(enum flavour flavour)
{
    struct window *w = window_make(flavour, 4096);
    check_info(w->win, "rdmax_registered", "false");
    use(w);
    window_free(w);
    check_equal(count_registrations(), 0);
    check_equal(count_deregistrations(), 0);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(the_network_registers, ON_ALL & ~ON_SHARED),
        SCENARIO(the_network_registers_attached_memory, ON_DYNAMIC),
        SCENARIO(shared_memory_does_not, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
