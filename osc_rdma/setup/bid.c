#include "setup/bid.h"

#include "host/census.h"
#include "host/host.h"
#include "host/log.h"
#include "net/networks.h"
#include "net/pml/collective.h"
#include "route/table.h"
#include "setup/settings.h"

enum {
    STAND_ASIDE = -1,
    BELOW_UCX = 50,
    /* With a wrong parameter we must win, in order to fail. Only osc/monitoring bids more. */
    TO_REFUSE = INT_MAX - 1
};

void rx_bid_prepare(void)
{
    rx_census_announce(*rx_settings.fault ? TO_REFUSE : rx_settings.priority,
                       rx_networks_have_ucx());
    rx_host_hand_on_path();
}

/* Whether the PML has a network between these ranks that we could use only for messages. */
static bool pml_is_faster(ompi_communicator_t *comm)
{
    ompi_group_t *group = comm->c_local_group;
    if (!rx_networks_pml_is_apart() || !ompi_group_have_remote_peers(group))
        return false;
    const rx_rma *rmas[RX_MOST_RMAS];
    bool lacking = !(rx_settings.routes & 1 << RX_RDMA) || !rx_networks_survey(group, false, rmas);
    return rx_allreduce_or(comm, &lacking) || lacking;
}

/* The rank after each run of those without speaks, once. */
static int stand_aside(ompi_communicator_t *comm, int without)
{
    static _Atomic bool said;
    if ((without + 1) % ompi_comm_size(comm) == ompi_comm_rank(comm) &&
        !atomic_exchange(&said, true))
        rx_say(
            "rank %d of a window's communicator has not loaded rdmax, so another component serves "
            "such windows. Install rdmax on every node, and start every program of the job "
            "through rdmax-exec if one needs it.",
            without);
    return STAND_ASIDE;
}

int rx_bid(ompi_communicator_t *comm, int flavor)
{
    rx_census census = rx_census_take(comm->c_local_group);
    if (census.without >= 0)
        return stand_aside(comm, census.without);
    bool yields = census.priority > BELOW_UCX && census.priority != TO_REFUSE &&
                  flavor != MPI_WIN_FLAVOR_SHARED &&
                  !(census.have_ucx && rx_networks_pml_is_ucx()) && pml_is_faster(comm);
    return yields ? BELOW_UCX : census.priority;
}
