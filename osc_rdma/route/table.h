/* A route: how operations reach a peer. It knows nothing of epochs. It carries operations that have
 * been checked, and says when they are complete. */
#ifndef RX_ROUTE_TABLE_H
#define RX_ROUTE_TABLE_H

#include "window/peer.h"

/* In the order of osc_rdmax_routes. */
typedef enum {
    RX_MAPPED,
    RX_SINGLE_COPY,
    RX_RDMA,
    RX_MESSAGE,
    RX_ROUTE_COUNT
} rx_route_kind;

typedef enum {
    RX_LOCAL, /* the origin's buffers are free, and results are in them */
    RX_REMOTE /* the target's memory shows the operations too */
} rx_level;

struct rx_header;

/* A failure breaks the window, besides being returned. */
typedef struct {
    const char *name;
    rx_route_kind kind;
    /* Nothing completes unless the target calls MPI. */
    bool needs_target;
    /* Its transfers use the window's memory until they finish, even if the peer has gone. */
    bool outlasts_peers;

    /* For a window that uses the route. Any of these may be NULL. */
    rx_status (*start)(rx_window *win);
    void (*alarm)(rx_window *win);        /* sets the alarm in the state of its far peers */
    void (*drain)(rx_window *win);        /* waits until no transport still works for the window */
    void (*stop_polling)(rx_window *win); /* frees nothing that a transport may refer to */
    void (*stop)(rx_window *win);         /* after its peers are closed, and after a failed start */

    /* For a peer. Opening may run in a callback. */
    rx_status (*open)(rx_peer *peer);
    void (*close)(rx_peer *peer);
    /* Takes a message from the peer, in a callback. NULL if the route sends none. */
    rx_status (*receive)(rx_peer *peer, const struct rx_header *header, const void *message,
                         size_t length);
    /* Accumulates are atomic under the target's stripes, if the route can take them. If not, the
     * caller holds off all other updates: see accumulate/accumulate.h. This, `offer` and
     * `find_regions` obey an operation's attempt. */
    rx_status (*submit)(rx_peer *peer, const rx_op *op);
    /* For an accumulate that needs the update lock: the route may take it as an offer, which spares
     * the caller the lock. If it does not, all earlier accumulates are complete on return, and the
     * next `submit` completes its own before it returns. May be NULL. */
    rx_status (*offer)(rx_peer *peer, const rx_op *op, bool *taken);
    /* Raises the peer's counter that the operation names, once that and all other operations so far
     * are complete there. It obeys the attempt, and a remote flush covers it. */
    rx_status (*notify)(rx_peer *peer, const rx_op *op);
    /* A flush is a push and then a wait, so that the waits for many peers overlap. */
    rx_status (*push)(rx_peer *peer, rx_level level);
    rx_status (*wait)(rx_peer *peer, rx_level level);
    bool (*is_idle)(rx_peer *peer);
    /* Brings our cache of the peer's attached regions up to date, as far as an operation needs,
     * and says whether they hold it. See route/regions.h. */
    rx_status (*find_regions)(rx_peer *peer, const rx_op *op, bool *covered);
} rx_route;

#endif
