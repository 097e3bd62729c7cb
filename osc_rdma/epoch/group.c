#include "epoch/group.h"

#include <stdlib.h>

#include "window/refusal.h"

void rx_group_release(rx_group *set)
{
    if (set->group)
        OBJ_RELEASE(set->group);
    free((void *)set->peers);
    *set = (rx_group){NULL, NULL, 0};
}

/* Finds the peer of each member of a group. Behind the array `peers` there is room for two ints for
 * each member. */
static rx_status translate(rx_window *win, ompi_group_t *group, rx_peer **peers, const char *call)
{
    int count = ompi_group_size(group), *ranks = (int *)(peers + count), *own = ranks + count;
    for (int i = 0; i < count; i++)
        ranks[i] = own[i] = i;
    if (count && group != win->ompi_win->w_group)
        ompi_group_translate_ranks(group, count, own, win->ompi_win->w_group, ranks);
    for (int i = 0; i < count; i++) {
        if (!rx_window_has_rank(win, ranks[i]))
            return rx_fail(win, RX_ERR_GROUP, call, "member %d of the group is not in the window",
                           i);
        peers[i] = rx_peer_at(win, ranks[i]);
        if (!peers[i])
            return rx_fail(win, RX_ERR_MEMORY, call, "out of memory");
    }
    return RX_OK;
}

rx_status rx_group_set(rx_window *win, rx_group *set, ompi_group_t *group, const char *call)
{
    if (!group || group == MPI_GROUP_NULL)
        return rx_fail(win, RX_ERR_GROUP, call, "the group is null");
    if (group == set->group)
        return RX_OK;
    int count = ompi_group_size(group);
    rx_peer **peers = calloc((size_t)count + 1, sizeof *peers + 2 * sizeof(int));
    if (!peers)
        return rx_fail(win, RX_ERR_MEMORY, call, "out of memory");
    rx_status status = translate(win, group, peers, call);
    if (status) {
        free((void *)peers);
        return status;
    }
    rx_group_release(set);
    OBJ_RETAIN(group);
    *set = (rx_group){group, peers, count};
    return RX_OK;
}
