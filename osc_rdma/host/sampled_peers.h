/* Which ranks of a group a process deals with, whether or not the program ever does.
 *
 * In a small group that is all. In a large one it is those of its node, and those at a distance of
 * a power of two, with which it runs collectives. What holds between all such pairs is taken to
 * hold between any two ranks. */
#ifndef RX_HOST_SAMPLED_PEERS_H
#define RX_HOST_SAMPLED_PEERS_H

#include "host/ompi.h"

enum {
    RX_DEFAULT_SMALL_RANKS = 64
};

/* The most ranks that a small group has. Set when the component opens. */
extern __attribute__((visibility("hidden"))) unsigned rx_small_ranks;

RX_INLINE bool rx_is_small(int ranks)
{
    return (unsigned)ranks <= rx_small_ranks;
}

bool rx_group_is_one_job(ompi_group_t *group);

/* Whether a rank is on this node, as Open MPI knows it. Two processes of one job get the same
 * answer. */
bool rx_shares_node(ompi_group_t *group, int rank);

/* True for this process's own rank too. */
bool rx_is_sampled_peer(ompi_group_t *group, int rank);

#endif
