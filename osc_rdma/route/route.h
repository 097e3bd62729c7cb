/* How operations reach a peer. A route knows nothing of epochs: it carries operations that have
 * been checked, and says when they are complete. */
#ifndef RX_ROUTE_ROUTE_H
#define RX_ROUTE_ROUTE_H

#include "route/backlog.h"

typedef enum {
    RX_LOCAL, /* the origin's buffers are free, and results are in them */
    RX_REMOTE /* the target's memory shows the operations too */
} rx_level;

/* A failure breaks the window, besides being returned. */
typedef struct {
    rx_status (*open)(rx_peer *peer); /* may run in a callback */
    void (*close)(rx_peer *peer);
    rx_status (*submit)(rx_peer *peer, const rx_op *op);
    /* A flush is a push and then a wait, so that the waits for many peers overlap. */
    rx_status (*push)(rx_peer *peer, rx_level level);
    rx_status (*wait)(rx_peer *peer, rx_level level);
    bool (*is_idle)(rx_peer *peer);
} rx_route;

/* The mapped route finishes each operation at once, and has no table. */
extern __attribute__((visibility("hidden"))) const rx_route *const rx_routes[RX_ROUTE_COUNT];

/* For window set-up: what a window's routes need besides peers. */
rx_status rx_routes_start(rx_window *win);
void rx_routes_stop(rx_window *win);
/* The part of that which ends all polling, and frees nothing that a transport may refer to. */
void rx_routes_stop_listening(rx_window *win);

/* Waits until no transport still works for the window, so that its ranks can part. */
void rx_routes_settle(rx_window *win);

/* The same when MPI ends, and peers may have gone. Gives up after a while, and then returns false:
 * the transports and the backlogs still refer to the window's peers and memory. */
bool rx_routes_wind_down(rx_window *win);

rx_peer *rx_route_make_peer(rx_window *win, int rank);

/* NULL with no memory. Safe in callbacks. */
RX_INLINE rx_peer *rx_route_peer(rx_window *win, int rank)
{
    rx_peer *peer = atomic_load_explicit(&win->peers[rank], memory_order_acquire);
    return RX_LIKELY(peer) ? peer : rx_route_make_peer(win, rank);
}

void rx_route_enlist(rx_peer *peer);

/* Called after giving a peer work, so that flushes find it. Either a thread that drops idle peers
 * sees the work, or we see its doubt. */
RX_INLINE void rx_route_mark_busy(rx_peer *peer)
{
    if (RX_UNLIKELY(rx_threaded))
        atomic_thread_fence(memory_order_seq_cst);
    if (RX_UNLIKELY(peer->load != RX_PEER_BUSY))
        rx_route_enlist(peer);
}

/* Whether an operation can be issued with no wait for another rank. It may say no needlessly. */
bool rx_route_is_prompt(rx_peer *peer, const rx_op *op);

rx_status rx_route_apply_indirectly(rx_peer *self, const rx_op *op);

RX_INLINE rx_status rx_route_submit(rx_peer *peer, const rx_op *op)
{
    if (peer->route == RX_MAPPED) {
        if (RX_UNLIKELY(peer->win->exposed.indirect))
            return rx_route_apply_indirectly(peer, op);
        rx_apply(op, peer->base, peer->stripes);
        return RX_OK;
    }
    rx_status status = rx_routes[peer->route]->submit(peer, op);
    rx_route_mark_busy(peer);
    return status;
}

/* Of what has been issued, which leaves out the backlog. */
RX_INLINE rx_status rx_route_flush(rx_peer *peer, rx_level level)
{
    if (peer->route == RX_MAPPED)
        return RX_OK;
    const rx_route *route = rx_routes[peer->route];
    rx_status status = route->push(peer, level);
    return rx_first_error(status, route->wait(peer, level));
}

/* Of all calls so far. */
RX_INLINE rx_status rx_route_complete(rx_peer *peer, rx_level level)
{
    rx_backlog_await(peer);
    return rx_route_flush(peer, level);
}

/* The same for all peers. */
rx_status rx_route_flush_busy(rx_window *win, rx_level level);

RX_INLINE bool rx_route_any_is_busy(const rx_window *win)
{
    return atomic_load_explicit(&win->busy.count, memory_order_acquire) != 0;
}

RX_INLINE rx_status rx_route_flush_all(rx_window *win, rx_level level)
{
    return rx_route_any_is_busy(win) ? rx_route_flush_busy(win, level) : RX_OK;
}

#endif
