/* Judging two accesses that share bytes of a window. */
#ifndef RX_OBSERVE_CHECK_VERDICT_H
#define RX_OBSERVE_CHECK_VERDICT_H

#include "observe/check/access.h"
#include "window/window.h"

typedef struct {
    rx_access_head head;
    int process;
    rx_clock_snapshot *issued;
} rx_seen;

/* Whether the first was complete before the second was issued, in every run. */
bool rx_seen_precedes(const rx_seen *first, const rx_seen *second);

typedef struct {
    const rx_seen *access;
    uint64_t low, high;
} rx_seen_block;

/* Where an accumulate's elements start, as far as that can make it race with another. */
uint64_t rx_access_phase(const rx_access_head *access, uint64_t low);

/* False if no two accesses of these kinds and phases race, whatever their order and origins. */
bool rx_kinds_may_race(const rx_access_head *one, uint64_t phase, const rx_access_head *other,
                       uint64_t other_phase);

/* Reports them if they race. */
void rx_judge(const rx_window *win, rx_seen_block first, rx_seen_block second);

#endif
