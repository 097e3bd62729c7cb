/* Judging two accesses that share bytes of a window. */
#ifndef RX_OBSERVE_CHECK_VERDICT_H
#define RX_OBSERVE_CHECK_VERDICT_H

#include "observe/check/access.h"
#include "window/window.h"

typedef struct {
    rx_access_head head;
    int process;
    rx_moment *issued;
} rx_seen;

/* Whether the first was complete before the second was issued, in every run. */
bool rx_seen_precedes(const rx_seen *first, const rx_seen *second);

typedef struct {
    const rx_seen *access;
    uint64_t low, high;
} rx_seen_block;

/* Reports them if they race. */
void rx_judge(const rx_window *win, rx_seen_block first, rx_seen_block second);

#endif
