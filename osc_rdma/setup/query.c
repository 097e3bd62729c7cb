#include "setup/query.h"

#include <inttypes.h>

#include "core/part.h"
#include "host/abi_check.h"
#include "host/job.h"
#include "host/log.h"
#include "host/name.h"
#include "host/presence.h"
#include "host/sampled_peers.h"
#include "net/networks.h"
#include "net/pml/reduce.h"
#include "route/table.h"
#include "setup/settings.h"

enum {
    STAND_ASIDE = -1,
    BELOW_UCX = 50,
    MOST_SMALL_RANKS = 1 << 24,
    /* If a parameter has a wrong value, rdmax must win the window in order to fail it with a
     * message. Only osc/monitoring has a higher priority. */
    TO_REFUSE = INT_MAX - 1
};

/* Counts the windows that another component has won, among those for which this process prints. */
static struct {
    rx_word lost;
    _Atomic bool yielded;
} priorities;

static bool speaks_for(ompi_communicator_t *comm)
{
    return ompi_comm_rank(comm) == 0 && (ompi_comm_size(comm) > 1 || rx_ompi_process() == 0);
}

void rx_query_won(ompi_communicator_t *comm)
{
    priorities.lost -= speaks_for(comm);
}

/* Says how many windows went to another component, unless the user has lowered our priority. */
static void stop_part(void)
{
    uint64_t lost = atomic_exchange(&priorities.lost, 0);
    if (lost && rx_settings.priority >= RX_DEFAULT_PRIORITY)
        rx_say("another component has served %" PRIu64 " of the windows, since %s. \"--mca osc "
               "%s\" makes rdmax serve them.",
               lost,
               priorities.yielded ? "the PML has a network that this build of rdmax cannot drive"
                                  : "its priority was higher",
               RX_COMPONENT_NAME);
}

void rx_query_prepare(void)
{
    rx_small_ranks = (unsigned)rx_min(rx_settings.small_ranks, MOST_SMALL_RANKS);
    rx_presence_announce(*rx_settings.fault ? TO_REFUSE : rx_settings.priority,
                         rx_networks_have_ucx());
}

/* Whether the PML has a network between these ranks that we could use only for messages. */
static bool pml_is_faster(ompi_communicator_t *comm)
{
    ompi_group_t *group = comm->c_local_group;
    if (!rx_networks_pml_is_separate() || !ompi_group_have_remote_peers(group))
        return false;
    const rx_rma *rmas[RX_MOST_RMAS];
    bool lacking = !(rx_settings.routes & 1 << RX_RDMA) || !rx_networks_survey(group, false, rmas);
    lacking = lacking && !rx_networks_drive_fabric(group);
    rx_team all = rx_team_of(comm);
    return rx_allreduce_or(&all, &lacking) || lacking;
}

/* Of each run of ranks without rdmax, only the rank that follows it prints, and only once. */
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

static void merge_presences(void *data, const void *other, size_t size)
{
    (void)size;
    rx_presence *own = data;
    const rx_presence *heard = other;
    if (own->without < 0)
        own->without = heard->without;
    if (heard->priority > own->priority)
        own->priority = heard->priority;
    own->have_ucx = own->have_ucx && heard->have_ucx;
}

/* In a large group, the ranks that have rdmax pass on what they know of their sampled peers. */
static rx_presence gather_presence(ompi_communicator_t *comm)
{
    rx_presence presence = rx_presence_gather(comm->c_local_group), spare;
    rx_team team = rx_team_of(comm);
    team.takes_part = rx_presence_has;
    if (!rx_is_small(team.size))
        rx_allreduce(&team, &presence, &spare, sizeof presence, merge_presences);
    return presence;
}

int rx_query_priority(ompi_communicator_t *comm, int flavor)
{
    if (!rx_abi_objects_match(comm))
        return STAND_ASIDE;
    rx_presence presence = gather_presence(comm);
    if (presence.without >= 0)
        return stand_aside(comm, presence.without);
    bool yields = presence.priority > BELOW_UCX && presence.priority != TO_REFUSE &&
                  flavor != MPI_WIN_FLAVOR_SHARED &&
                  !(presence.have_ucx && rx_networks_pml_is_ucx()) && pml_is_faster(comm);
    priorities.lost += speaks_for(comm);
    priorities.yielded |= yields;
    return yields ? BELOW_UCX : presence.priority;
}

RX_PART(RX_STAGE_OBSERVERS, NULL, stop_part);
