#include "epoch/group.h"

#include <stdlib.h>

#include "window/refusal.h"

void rx_group_release(rx_group *set)
{
    if (set->group)
        OBJ_RELEASE(set->group);
    free(set->ranks);
    *set = (rx_group){NULL, NULL, 0};
}

/* `ranks` has room for twice the count. */
static rx_status translate(rx_window *win, ompi_group_t *group, int *ranks, const char *call)
{
    int count = ompi_group_size(group), *own = ranks + count;
    for (int i = 0; i < count; i++)
        ranks[i] = own[i] = i;
    if (count && group != win->host->w_group)
        ompi_group_translate_ranks(group, count, own, win->host->w_group, ranks);
    for (int i = 0; i < count; i++) {
        if (!rx_window_has_rank(win, ranks[i]))
            return rx_fail(win, RX_ERR_GROUP, call, "member %d of the group is not in the window",
                           i);
        if (!rx_peer_at(win, ranks[i]))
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
    int *ranks = calloc(2 * (size_t)count + 1, sizeof *ranks);
    if (!ranks)
        return rx_fail(win, RX_ERR_MEMORY, call, "out of memory");
    rx_status status = translate(win, group, ranks, call);
    if (status) {
        free(ranks);
        return status;
    }
    rx_group_release(set);
    OBJ_RETAIN(group);
    *set = (rx_group){group, ranks, count};
    return RX_OK;
}
