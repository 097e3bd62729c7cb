/* A process's accesses to its own windows that are no operation on them: its loads and stores, and
 * the buffers of its operations. */
#ifndef RX_OBSERVE_CHECK_OWN_H
#define RX_OBSERVE_CHECK_OWN_H

#include "observe/check/window.h"

/* All that are checked, newest first. */
extern rx_checked *rx_checked_windows;

typedef struct {
    rx_site site;
    bool writes;
    rx_own_way way;
    rx_clock_snapshot *issued;
    rx_time completed; /* 0 for now */
} rx_own_access;

/* Enters an access to addresses from `low` to `high` in each window that holds them all. */
void rx_own_enter(rx_own_access access, const rx_vector *vectors, size_t count, uint64_t low,
                  uint64_t high);

/* Whether any window holds all of those addresses. */
bool rx_own_is_exposed(uint64_t low, uint64_t high);

#endif
