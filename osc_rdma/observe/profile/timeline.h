/* This process's part of the trace, in the JSON form that Perfetto opens. */
#ifndef RX_OBSERVE_PROFILE_TIMELINE_H
#define RX_OBSERVE_PROFILE_TIMELINE_H

#include <stdio.h>

#include "window/wait.h"

/* What a slice shows. The names are constants. */
typedef struct {
    const char *name;
    uint64_t begin, end; /* as rx_nanoseconds gives them */
    unsigned window;
    int rank; /* or RX_ANY_RANK */
    enum {
        RX_SLICE_CALL,
        RX_SLICE_WAIT,
        RX_SLICE_EPOCH
    } kind;
    rx_awaited awaited;
} rx_slice;

/* All are called by one thread at a time. */
void rx_timeline_add(const rx_slice *slice);
void rx_timeline_name_window(const rx_window *win);

/* Writes the events, each followed by a comma, and forgets them. Returns how many slices there was
 * no room for. */
uint64_t rx_timeline_write(FILE *file);

#endif
