#include "window/window.h"

#include "host/objects.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "host/job.h"
#include "host/sampled_peers.h"

/* These sizes grow with osc_rdmax_small_ranks, by so much for each rank. */
enum {
    PEER_SLOTS_PER_RANK = RX_MOST_PEER_SLOTS / RX_DEFAULT_SMALL_RANKS,
    ALL_PEERS_PER_RANK = 8, /* up to here the array has all peers, and beyond it only recent ones */
    RECENT_PEERS_PER_RANK = 1
};

void rx_window_poll(const rx_window *win, rx_word *counter)
{
    if (!rx_poll_if_due(win->sees_requests))
        rx_tally(counter, win->poll_lead);
}

static const char *flavor_name(int flavor)
{
    switch (flavor) {
    case MPI_WIN_FLAVOR_ALLOCATE:
        return "allocated";
    case MPI_WIN_FLAVOR_SHARED:
        return "shared";
    case MPI_WIN_FLAVOR_DYNAMIC:
        return "dynamic";
    default:
        return "created";
    }
}

const char *rx_window_title(const rx_window *win, char title[RX_TITLE_BYTES])
{
    const char *name = rx_ompi_window_name(win->ompi_win);
    int length =
        snprintf(title, RX_TITLE_BYTES, "%s window %u", flavor_name(win->flavor), win->number);
    if (*name)
        (void)snprintf(title + length, (size_t)(RX_TITLE_BYTES - length), " \"%.*s\"",
                       MPI_MAX_OBJECT_NAME, name);
    return title;
}

void rx_window_trace(const rx_window *win, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rx_trace("window %u rank %d: %s", win->number, win->rank, text);
}

bool rx_window_init(rx_window *win, ompi_win_t *ompi_win, int flavor, size_t peer_bytes)
{
    win->ompi_win = ompi_win;
    win->flavor = flavor;
    win->size = ompi_group_size(ompi_win->w_group);
    win->rank = ompi_group_rank(ompi_win->w_group);
    win->peer_bytes = rx_round_up(peer_bytes, RX_CACHE_LINE);
    uint64_t peer_slots =
        rx_min((uint64_t)rx_small_ranks * PEER_SLOTS_PER_RANK, RX_MOST_PEER_SLOTS);
    win->peer_slots = (int)rx_min((uint64_t)win->size, rx_max(peer_slots, 1));
    uint64_t recent = (uint64_t)win->size <= (uint64_t)rx_small_ranks * ALL_PEERS_PER_RANK
                          ? (uint64_t)win->size
                          : (uint64_t)rx_small_ranks * RECENT_PEERS_PER_RANK;
    for (win->peers.mask = 1; win->peers.mask + UINT64_C(1) < recent;)
        win->peers.mask = 2 * win->peers.mask + 1;
    win->peers.recent = calloc(win->peers.mask + (size_t)1, sizeof *win->peers.recent);
    return win->peers.recent != NULL;
}

void rx_window_cleanup(rx_window *win)
{
    free((void *)win->peers.recent);
    free(win->near_ranks);
    free(win->data_offsets);
}
