/* Regression test for open-mpi/ompi PR 9358, first fault. A node's state is reached through its
 * leader's endpoint, which must be set before any other rank of the node copies it.
 *
 * Each scenario makes a fresh window, and its first contact is with the state of a rank that leads
 * no node. Run it over btl/ofi with at least two ranks on each node. */
#include "support/scenario.h"

static const int64_t one = 1;

static bool leads(const struct window *w, int rank)
{
    for (int lower = 0; lower < rank; lower++)
        if (w->peers[lower].node == w->peers[rank].node)
            return false;
    return true;
}

static void over_the_btl(enum flavour flavour, MPI_Comm comm, void (*visit)(const struct window *))
{
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 8, .comm = comm});
    int by_rdma = 0;
    check_info(w->win, "rdmax_btl", "ofi");
    /* btl/ofi's atomics do not agree with the CPU's, so even a rank's own locks go through it. */
    check_info(w->win, "rdmax_atomicity", "network");
    for (int rank = 0; rank < w->ranks; rank++)
        by_rdma += !leads(w, rank) && w->peers[rank].route == ROUTE_RDMA;
    MPI_Allreduce(MPI_IN_PLACE, &by_rdma, 1, MPI_INT, MPI_SUM, w->comm);
    require(by_rdma > 0, "nobody reaches a follower by the rdma route");
    visit(w);
    window_barrier(w);
    check_equal(own_words(w)[0], leads(w, w->rank) ? 0 : w->ranks);
    window_free(w);
}

/* Reversing the ranks makes leaders of other processes. */
static void in_both_orders(enum flavour flavour, void (*visit)(const struct window *))
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
    over_the_btl(flavour, MPI_COMM_WORLD, visit);
    over_the_btl(flavour, reversed, visit);
    MPI_Comm_free(&reversed);
}

static void count_under_window_locks(const struct window *w)
{
    for (int target = w->ranks - 1; target > 0; target--) {
        if (leads(w, target))
            continue;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        int64_t value = word_get(w, target, 0) + 1;
        word_put(w, target, 0, &value);
        MPI_Win_unlock(target, w->win);
    }
}

static void add_to_followers(const struct window *w)
{
    for (int target = w->ranks - 1; target > 0; target--)
        if (!leads(w, target))
            word_add(w, target, 0, &one);
}

static void count_under_accumulate_locks(const struct window *w)
{
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    add_to_followers(w);
    MPI_Win_unlock_all(w->win);
}

static void count_between_post_and_wait(const struct window *w)
{
    MPI_Group all;
    MPI_Win_get_group(w->win, &all);
    MPI_Win_post(all, 0, w->win);
    MPI_Win_start(all, 0, w->win);
    add_to_followers(w);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    MPI_Group_free(&all);
}

static void followers_window_lock(enum flavour flavour)
{
    in_both_orders(flavour, count_under_window_locks);
}

static void followers_accumulate_lock(enum flavour flavour)
{
    in_both_orders(flavour, count_under_accumulate_locks);
}

static void followers_post_counters(enum flavour flavour)
{
    in_both_orders(flavour, count_between_post_and_wait);
}

int main(int argc, char **argv)
{
    const unsigned across_nodes = ON_ALL & ~ON_SHARED;
    const struct scenario scenarios[] = {
        SCENARIO(followers_window_lock, across_nodes),
        SCENARIO(followers_accumulate_lock, across_nodes),
        SCENARIO(followers_post_counters, across_nodes),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
