/* All that a window is: the state of every layer, and the plan that set-up made for it. */
#ifndef RX_SETUP_MODULE_H
#define RX_SETUP_MODULE_H

#include "epoch/state.h"
#include "window/call.h"

/* What kept a window from a faster route. */
typedef enum {
    RX_UNSHARED,
    RX_USERS_MEMORY,
    RX_NO_ROOM,
    RX_MAPPED_IS_OFF,
    RX_ALIGNED_PUTS,
    RX_SINGLE_COPY_IS_OFF,
    RX_COPY_FORBIDDEN,
    RX_BTL_IS_NAMED,
    RX_RDMA_IS_OFF,
    RX_REGISTRATION_FAILED,
    RX_DEVICE_UNREACHED,
    RX_NO_RDMA_BTL,
    RX_OBSTACLE_COUNT
} rx_obstacle;

/* What set-up has decided. It is the same on all ranks, except that `near` and `obstacles` may
 * differ between nodes. */
typedef struct {
    rx_route_kind self, near, far;
    unsigned obstacles;    /* a bit for each rx_obstacle */
    bool uses_rdma;        /* some rank is reached by that route */
    bool devices;          /* some rank's memory is, or is likely to be, on a device */
    bool single_intrinsic; /* all ranks have asked for it */
    bool reserved;         /* allocated memory has its pages from the start */
    uint64_t alignment;    /* of allocated memory */
} rx_plan;

typedef struct {
    rx_window_with_epochs super;
    rx_plan plan;
    struct rx_hints *hints;
    rx_thread_need thread_need;           /* what it holds the progress thread for */
    unsigned observers;                   /* see observe/event.h */
    int (*run_data)(const rx_call *call); /* after the last of them */
    struct rx_checked *checked;
    struct rx_profiled *profiled;
} rx_module;

RX_INLINE rx_module *rx_module_of(const rx_window *win)
{
    return (rx_module *)win;
}

RX_INLINE rx_plan *rx_plan_of(const rx_window *win)
{
    return &rx_module_of(win)->plan;
}

#endif
