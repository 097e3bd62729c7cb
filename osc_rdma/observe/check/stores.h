/* Finding the program's own stores to a window between two fences.
 *
 * While all ranks hold back their operations, nothing else changes its memory, so a comparison with
 * a snapshot shows them. A store of the value that was there goes unseen. */
#ifndef RX_OBSERVE_CHECK_STORES_H
#define RX_OBSERVE_CHECK_STORES_H

#include "observe/check/window.h"

/* The changed bytes, and our clock when they were found. */
typedef struct {
    rx_vector *vectors;
    size_t count;
    rx_clock_snapshot *clock_snapshot;
} rx_stores;

/* Takes a snapshot, after a fence. `others` are all checked windows, and none of them may share its
 * memory. */
void rx_stores_watch(rx_checked *window, const rx_checked *others);

/* Compares the window with its snapshot, before the next fence. */
rx_stores rx_stores_find(const rx_checked *window);

/* Enters them as an access before the fence at `site`, if they are `real`, and frees them. */
void rx_stores_enter(rx_checked *window, rx_stores stores, rx_site site, bool real);

void rx_stores_forget(rx_checked *window);

#endif
