/* What this rank has done with a window, for the performance variables and the report. */
#ifndef RX_OBSERVE_USAGE_H
#define RX_OBSERVE_USAGE_H

#include "route/state.h"

typedef enum {
    RX_OPERATIONS,
    RX_BYTES,
    RX_ROUND_TRIPS,
    RX_MEASURE_COUNT
} rx_measure;

RX_INLINE uint64_t rx_usage_of_peer(const rx_peer *peer, rx_route_kind route, rx_measure measure)
{
    if (measure == RX_ROUND_TRIPS)
        return rx_link_of(peer)->round_trips[route];
    if (rx_link_of(peer)->route->kind != route)
        return 0;
    return measure == RX_BYTES ? peer->bytes : peer->operations;
}

static inline uint64_t rx_usage(const rx_window *win, rx_route_kind route, rx_measure measure)
{
    uint64_t count = 0;
    for (const rx_peer *peer = rx_newest_peer(win); peer; peer = peer->older)
        count += rx_usage_of_peer(peer, route, measure);
    return count;
}

#endif
