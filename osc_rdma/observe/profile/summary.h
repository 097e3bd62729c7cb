/* A rank's use of a window in words, with what to change. */
#ifndef RX_OBSERVE_PROFILE_SUMMARY_H
#define RX_OBSERVE_PROFILE_SUMMARY_H

#include <stdio.h>

#include "window/wait.h"

#include "host/map.h"

/* What the window's own counters lack. */
typedef struct {
    uint64_t flushes; /* that had operations to complete */
    uint64_t locks;
    uint64_t locked_since;
    bool exclusive;
    uint64_t waited[RX_AWAITED_COUNT];
    uint64_t spent;               /* in the calls that name it */
    uint64_t long_nanoseconds;    /* in waits for an answer of more than a millisecond each */
    uint64_t operations_at_flush; /* the peer's count at the last */
} rx_tally_of_peer;

typedef struct {
    const char *name; /* a constant */
    uint64_t nanoseconds, count;
} rx_tally_of_call;

enum {
    RX_MOST_CALL_NAMES = 63
};

typedef struct rx_profiled {
    rx_tally_of_call calls[RX_MOST_CALL_NAMES + 1]; /* up to one with no name */
    rx_map *peers;                                  /* tallies, by rank or RX_ANY_RANK */
    uint64_t access_since, exposure_since;          /* when the epochs began, or 0 */
    struct rx_profiled *next;
    rx_window *win;
} rx_profiled;

/* Both are called by one thread at a time. rx_summary_add enters a window that is about to go.
 * rx_summary_write writes a paragraph for each of the costliest. */
void rx_summary_add(const rx_profiled *window);
void rx_summary_write(FILE *file);

#endif
