/* Segments of freed windows, kept mapped for the next window of the same ranks and shape, since
 * making one costs ten times what all else in creating a window does.
 *
 * A window's ranks all keep its segment under one token. Each lists its tokens in its hello, so all
 * see alike whether one is held everywhere. */
#ifndef RX_WINDOW_REUSE_H
#define RX_WINDOW_REUSE_H

#include "window/segment.h"

enum {
    RX_SPARES = 4,
    RX_LARGEST_SPARE = 256 * 1024 /* of any one rank's data */
};

/* The high half of a token is the shape, and the low half tells windows of one shape apart. */
typedef struct {
    uint64_t token; /* 0 if the segment is not to be kept */
    bool single_copy;
} rx_spare_label;

typedef struct {
    rx_spare_label label;
    rx_segment segment;
} rx_spare;

/* Takes all spares, so that no other thread can offer them too. Empty places have no token. */
void rx_spares_take(rx_spare spares[RX_SPARES]);

/* Takes over a segment. The oldest spare goes if there is no room. */
void rx_spares_keep(rx_spare spare);

void rx_spares_forget(void);

#endif
