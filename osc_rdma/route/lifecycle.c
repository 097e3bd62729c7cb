#include "route/lifecycle.h"

#include <stdlib.h>

#include "route/backlog.h"
#include "route/failures.h"
#include "route/peers.h"
#include "window/fault.h"

enum {
    WIND_DOWN_NANOSECONDS = 1000000000
};

/* The first route from `*kind` on that the window uses, or NULL. */
static const rx_route *next_route(const rx_window *win, int *kind)
{
    const rx_route *route = NULL;
    while (!route && *kind < RX_ROUTE_COUNT)
        route = rx_routing_of(win)->used[(*kind)++];
    return route;
}

rx_status rx_routes_start(rx_window *win)
{
    const rx_rma *rma = win->memory.rma;
    if (rma && rma->can.may_never_finish)
        rma->ops->report_losses(rx_failures_note_loss);
    rx_status status = RX_OK;
    const rx_route *route;
    for (int kind = 0; !status && (route = next_route(win, &kind));)
        status = route->start ? route->start(win) : RX_OK;
    return status;
}

void rx_routes_alarm(rx_window *win)
{
    for (int local = 0; local < win->local_size; local++)
        rx_window_state(win, local)->alarm = true;
    const rx_route *route;
    for (int kind = 0; (route = next_route(win, &kind));) {
        if (route->alarm)
            route->alarm(win);
    }
}

void rx_routes_drain(rx_window *win)
{
    const rx_route *route;
    for (int kind = 0; (route = next_route(win, &kind));) {
        if (route->drain)
            route->drain(win);
    }
}

static bool transfers_outlast_peers(const rx_window *win)
{
    const rx_route *route;
    for (int kind = 0; (route = next_route(win, &kind));) {
        if (route->outlasts_peers)
            return true;
    }
    return false;
}

bool rx_routes_wind_down(rx_window *win)
{
    const rx_routing *routing = rx_routing_of(win);
    /* Breaking the window stops it from issuing anything more. The other ranks are ending too, and
     * get no alarm. */
    win->fault.alarm_is_out = true;
    rx_window_break(win, win->rank, RX_ERR_TRANSPORT);
    bool polls = transfers_outlast_peers(win);
    uint64_t end = rx_nanoseconds() + WIND_DOWN_NANOSECONDS;
    for (unsigned turns = 0; routing->tasks || (polls && routing->unfinished);) {
        if (rx_nanoseconds() > end)
            return false;
        for (rx_peer *peer = rx_newest_peer(win); peer; peer = peer->older) {
            if (!rx_backlog_is_empty(peer))
                rx_backlog_advance(peer);
        }
        /* Progress runs only if the transfers need it, since btl/tcp dies of SIGPIPE if it writes
         * to a rank that has ended. */
        if (polls)
            rx_pause(&turns);
    }
    return true;
}

void rx_routes_stop_polling(rx_window *win)
{
    const rx_route *route;
    for (int kind = 0; (route = next_route(win, &kind));) {
        if (route->stop_polling)
            route->stop_polling(win);
    }
}

void rx_routes_stop(rx_window *win)
{
    rx_routes_stop_polling(win);
    rx_peers_delete(win);
    const rx_route *route;
    for (int kind = 0; (route = next_route(win, &kind));) {
        if (route->stop)
            route->stop(win);
    }
}
