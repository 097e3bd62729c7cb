/* Reading a peer's journal of regions straight from its memory: see window/dynamic.h. */
#ifndef RX_ROUTE_JOURNAL_H
#define RX_ROUTE_JOURNAL_H

#include "window/peer.h"

/* The entries of one edition from `first` up to the stamp. */
typedef struct {
    uint64_t stamp;
    uint32_t first, count;
    unsigned char *entries; /* the caller frees them */
} rx_journal_range;

/* Reads what has been added since a stamp, or all if that is of an earlier edition. It copies and
 * does nothing else, and so is much faster than the owner can write. */
rx_status rx_journal_read(rx_peer *peer, uint64_t since, rx_journal_range *range);

#endif
