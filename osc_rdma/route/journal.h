/* Following a peer's journal of regions directly from its memory: see core/tables/journal.h. */
#ifndef RX_ROUTE_JOURNAL_H
#define RX_ROUTE_JOURNAL_H

#include "window/peer.h"

/* Copies from the peer's process. `key` is the journal's host key, if the window has a network. */
typedef rx_status rx_journal_reader(rx_peer *peer, uint64_t address, const void *key, void *data,
                                    uint64_t bytes);

/* A route's find_regions. This rank's own journal is read without the reader. */
rx_status rx_journal_follow(rx_peer *peer, rx_journal_reader *reader, const rx_op *op,
                            bool *covered);

#endif
