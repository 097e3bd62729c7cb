#include "net/pml/leaders.h"

#include <stdlib.h>

/* The list grows on its way up a binomial tree, in which a rank's children are at the distances
 * below its lowest bit. It comes down again only into the branches that have a leader. */

static rx_status send_list(const rx_team *team, int64_t place, const rx_leaders *list)
{
    rx_status status = rx_team_send(team, (int)place, &list->count, sizeof list->count);
    if (status || !list->count)
        return status;
    return rx_team_send(team, (int)place, list->all, list->count * sizeof *list->all);
}

static rx_status append_list(const rx_team *team, int64_t place, rx_leaders *list)
{
    uint64_t more = 0;
    rx_status status = rx_team_receive(team, (int)place, &more, sizeof more);
    if (status || !more)
        return status;
    rx_leader *all = realloc(list->all, (list->count + more) * sizeof *all);
    if (!all)
        return RX_ERR_MEMORY;
    list->all = all;
    list->count += more;
    return rx_team_receive(team, (int)place, all + list->count - more, more * sizeof *all);
}

rx_status rx_find_leaders(const rx_team *team, uint32_t node_ranks, rx_leaders *found)
{
    found->count = node_ranks != 0;
    found->all = malloc(sizeof *found->all);
    if (!found->all)
        return RX_ERR_MEMORY;
    found->all[0] = (rx_leader){team->own, node_ranks};

    rx_status status = RX_OK;
    int64_t own = team->own, distance = 1, branches = 0;
    for (; !status && !(own & distance) && distance < team->size; distance *= 2) {
        uint64_t before = found->count;
        if (own + distance < team->size)
            status = append_list(team, own + distance, found);
        branches |= found->count > before ? distance : 0;
    }
    if (!status && own)
        status = send_list(team, own - distance, found);
    if (!status && own && found->count) {
        found->count = 0;
        status = append_list(team, own - distance, found);
    }
    while (!status && (distance /= 2))
        status = branches & distance ? send_list(team, own + distance, found) : RX_OK;
    return status;
}
