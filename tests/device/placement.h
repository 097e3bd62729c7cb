/* Windows whose memory is on the device, with the proof of how it is reached.
 *
 * RDMAX_EXPECT_DEVICE is `staged` or `direct`. The other RDMAX_EXPECT_* variables describe a window
 * in host memory; a staged window has single-copy and message where that one has rdma. */
#ifndef DEVICE_PLACEMENT_H
#define DEVICE_PLACEMENT_H

#include "memory.h"

/* Which ranks have their window memory on the device. */
enum placement {
    NO_RANK,
    ONE_RANK,
    EVERY_RANK,
    PLACEMENT_COUNT
};

enum {
    THE_ONE_RANK = 1
};

/* The value of RDMAX_EXPECT_DEVICE. */
const char *expected_way(void);

/* Collective, as window_make_with. Allocated and shared windows take NO_RANK only. */
struct window *placed_window(struct window_spec spec, enum placement placement);
/* The same, whatever RDMAX_EXPECT_DEVICE says. `how` is the value of rdmax_device_memory. */
struct window *placed_window_as(struct window_spec spec, enum placement placement, const char *how);
void placed_window_free(struct window *w);

/* Collective. Runs the scenario on a window of each placement that the flavour allows. */
void on_each_placement(struct window_spec spec, void (*scenario)(struct window *w));
/* Of the window that was made last. */
const char *placement_name(void);

#endif
