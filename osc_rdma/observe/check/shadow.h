/* What a target remembers of the accesses to its windows, and compares each new one with. */
#ifndef RX_OBSERVE_CHECK_SHADOW_H
#define RX_OBSERVE_CHECK_SHADOW_H

#include "observe/check/access.h"
#include "window/window.h"

void rx_shadow_add(int process, const rx_access_head *head, rx_clock_snapshot *issued,
                   const rx_vector *vectors, size_t count);

/* Bytes of a window, as an access names them. */
typedef struct {
    const rx_window *win;
    uint64_t low, high;
} rx_written;

/* The last block that an operation is known to have written since the last call, or all zeros. */
rx_written rx_shadow_take_last_write(void);

/* A call at `site` has asserted that nothing writes to the window in an epoch. */
void rx_shadow_expect_no_put(const rx_window *win, rx_epoch_kind kind, uint64_t epoch,
                             rx_site site);

void rx_shadow_forget(const rx_window *win);
void rx_shadows_forget(void);

#endif
