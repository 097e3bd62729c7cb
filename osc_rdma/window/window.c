#include "window/window.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "host/host.h"

void rx_window_poll(const rx_window *win, rx_word *counter)
{
    if (!rx_poll_if_due())
        rx_tally(counter, win->poll_lead);
}

int rx_window_count_nodes(const rx_window *win)
{
    int count = 0;
    for (int rank = 0; rank < win->size; rank++)
        count += win->members[rank].leader == rank;
    return count;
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
    const char *name = win->host->w_name;
    int length =
        snprintf(title, RX_TITLE_BYTES, "%s window %u", flavor_name(win->flavor), win->number);
    if (*name)
        (void)snprintf(title + length, (size_t)(RX_TITLE_BYTES - length), " \"%s\"", name);
    return title;
}

/* The time is the wall clock's, so that the lines of several hosts can be sorted together. */
void rx_window_trace(const rx_window *win, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    rx_say("trace: %lld.%06ld process %u window %u rank %d: %s", (long long)now.tv_sec,
           now.tv_nsec / 1000, rx_host_process(), win->number, win->rank, text);
}

bool rx_window_init(rx_window *win, ompi_win_t *host, int flavor, size_t peer_bytes)
{
    win->host = host;
    win->flavor = flavor;
    win->size = ompi_group_size(host->w_group);
    win->rank = ompi_group_rank(host->w_group);
    win->peer_bytes = rx_round_up(peer_bytes, RX_CACHE_LINE);
    win->peers = calloc((size_t)win->size, sizeof *win->peers);
    win->members = calloc((size_t)win->size, sizeof *win->members);
    return win->peers && win->members;
}

void rx_window_cleanup(rx_window *win)
{
    free((void *)win->peers);
    free(win->members);
}
