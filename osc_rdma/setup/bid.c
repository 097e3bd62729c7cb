#include "setup/bid.h"

#include <inttypes.h>

#include "host/census.h"
#include "host/contacts.h"
#include "host/fit.h"
#include "host/host.h"
#include "host/log.h"
#include "host/name.h"
#include "net/networks.h"
#include "net/pml/reduce.h"
#include "route/table.h"
#include "setup/settings.h"

enum {
    STAND_ASIDE = -1,
    BELOW_UCX = 50,
    MOST_SMALL_RANKS = 1 << 24,
    /* With a wrong parameter we must win, in order to fail. Only osc/monitoring bids more. */
    TO_REFUSE = INT_MAX - 1
};

/* Windows that this process speaks for, and that another component has won. */
static struct {
    rx_word lost;
    _Atomic bool yielded;
} bids;

static bool speaks_for(ompi_communicator_t *comm)
{
    return ompi_comm_rank(comm) == 0 && (ompi_comm_size(comm) > 1 || rx_host_process() == 0);
}

void rx_bid_won(ompi_communicator_t *comm)
{
    bids.lost -= speaks_for(comm);
}

/* A user who has lowered the priority knows. */
void rx_bid_conclude(void)
{
    uint64_t lost = atomic_exchange(&bids.lost, 0);
    if (lost && rx_settings.priority >= RX_DEFAULT_PRIORITY)
        rx_say("another component has served %" PRIu64 " of the windows, since %s. \"--mca osc "
               "%s\" makes rdmax serve them.",
               lost,
               bids.yielded ? "the PML has a network that this build of rdmax cannot drive"
                            : "its priority was higher",
               RX_COMPONENT_NAME);
}

void rx_bid_prepare(void)
{
    rx_small_ranks = (unsigned)rx_min(rx_settings.small_ranks, MOST_SMALL_RANKS);
    rx_census_announce(*rx_settings.fault ? TO_REFUSE : rx_settings.priority,
                       rx_networks_have_ucx());
}

/* Whether the PML has a network between these ranks that we could use only for messages. */
static bool pml_is_faster(ompi_communicator_t *comm)
{
    ompi_group_t *group = comm->c_local_group;
    if (!rx_networks_pml_is_apart() || !ompi_group_have_remote_peers(group))
        return false;
    const rx_rma *rmas[RX_MOST_RMAS];
    bool lacking = !(rx_settings.routes & 1 << RX_RDMA) || !rx_networks_survey(group, false, rmas);
    lacking = lacking && !rx_networks_drive_fabric(group);
    rx_team all = rx_team_of(comm);
    return rx_allreduce_or(&all, &lacking) || lacking;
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
            "through rdmax-exec if one needs it. Give all the same osc_rdmax_small_ranks.",
            without);
    return STAND_ASIDE;
}

static void merge_censuses(void *data, const void *other, size_t size)
{
    (void)size;
    rx_census *own = data;
    const rx_census *heard = other;
    if (own->without < 0)
        own->without = heard->without;
    if (heard->priority > own->priority)
        own->priority = heard->priority;
    own->have_ucx = own->have_ucx && heard->have_ucx;
}

/* In a large group, the ranks that have rdmax pass on what they know of their contacts. */
static rx_census take_census(ompi_communicator_t *comm)
{
    rx_census census = rx_census_take(comm->c_local_group), spare;
    rx_team team = rx_team_of(comm);
    team.takes_part = rx_census_has;
    if (!rx_is_small(team.size))
        rx_allreduce(&team, &census, &spare, sizeof census, merge_censuses);
    return census;
}

int rx_bid(ompi_communicator_t *comm, int flavor)
{
    if (!rx_host_objects_fit(comm))
        return STAND_ASIDE;
    rx_census census = take_census(comm);
    if (census.without >= 0)
        return stand_aside(comm, census.without);
    bool yields = census.priority > BELOW_UCX && census.priority != TO_REFUSE &&
                  flavor != MPI_WIN_FLAVOR_SHARED &&
                  !(census.have_ucx && rx_networks_pml_is_ucx()) && pml_is_faster(comm);
    bids.lost += speaks_for(comm);
    bids.yielded |= yields;
    return yields ? BELOW_UCX : census.priority;
}
