/* Creating a window, in three exchanges on the user's communicator:
 *
 *   1. hello    sizes, hints, nodes and transports
 *   2. offer    each leader's segment, and whether single-copy works; only if a node is shared
 *               and there is no segment to reuse
 *   3. result   addresses and handles
 *
 * Each carries the sender's status, so a rank that fails goes on to the next exchange and all
 * return together. Nothing can fail after the last. */
#ifndef RX_WINDOW_SETUP_H
#define RX_WINDOW_SETUP_H

#include "window/window.h"

/* What the user asked for, by argument, hint and parameter. */
typedef struct {
    ompi_communicator_t *comm;
    void *base;
    uint64_t size;
    int disp_unit;
    uint64_t alignment;
    bool noncontiguous, single_intrinsic, reuse, stage_devices, on_demand, unreserved;
    const char *fault; /* why this rank cannot make any window, or NULL */
    unsigned routes;   /* a bit for each rx_route_kind that is allowed */
    const char *btls;
    bool btls_optional; /* if none of them is there, one is chosen as if none were named */
    const char *directory;
    /* Called for the routes to get ready before the last exchange, and to undo that. */
    rx_status (*start_routes)(rx_window *win);
    void (*stop_routes)(rx_window *win);
} rx_wishes;

/* On failure the window is left for the caller to retire and delete. */
rx_status rx_window_setup(rx_window *win, const rx_wishes *wishes);

/* For a rank that cannot even take part. Says so, and returns the error. */
rx_status rx_window_setup_lacks_memory(void);

/* Whether an RDMA BTL of this process reaches every rank of a group. */
bool rx_plan_has_rdma(ompi_group_t *group);

#endif
