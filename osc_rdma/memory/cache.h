/* Segments of freed windows, kept mapped for the next window of the same ranks and shape, since
 * making one costs ten times what all else in creating a window does.
 *
 * A node's ranks all keep its segment under one token. Each lists its tokens in its setup info, so
 * all see alike whether one is held everywhere. */
#ifndef RX_MEMORY_CACHE_H
#define RX_MEMORY_CACHE_H

#include "memory/segment.h"

enum {
    RX_CACHED_SEGMENTS = 4,
    RX_LARGEST_CACHED = 256 * 1024 /* of any one rank's data */
};

/* The high half of a token is the shape, and the low half tells windows of one shape apart. */
typedef struct {
    uint64_t token; /* 0 if the segment is not to be kept */
    bool single_copy;
} rx_segment_label;

typedef struct {
    rx_segment_label label;
    rx_segment segment;
} rx_cached_segment;

/* Takes all, so that no other thread can offer them too. Empty places have no token. */
void rx_segment_cache_take(rx_cached_segment segments[RX_CACHED_SEGMENTS]);

/* Takes over a segment. The oldest goes if there is no room. */
void rx_segment_cache_keep(rx_cached_segment segment);

void rx_segment_cache_forget(void);

#endif
