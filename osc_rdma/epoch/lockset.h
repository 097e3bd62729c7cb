/* Taking several locks as one: all or nothing. tests/protocols/lockset.pml is the model.
 *
 * Other ranks take the same locks one by one, in orders of their own. So this waits without limit
 * only for one lock, while it holds no other, and then gives the rest a time. If one is missed it
 * releases all, and starts again from that one with more time. */
#ifndef RX_EPOCH_LOCKSET_H
#define RX_EPOCH_LOCKSET_H

#include "route/sync/sync.h"

typedef struct rx_lock_request {
    rx_peer *peer;
    size_t word;
    uint64_t holder;
    bool barges;   /* this rank has a share of it already, which the waiters are waiting for */
    uint64_t held; /* `holder` or 0 */
} rx_lock_request;

enum {
    RX_ALL_ALIKE = -1,
    RX_GLOBAL_RANK = 0 /* whose state has the global word of a two-level lock */
};

/* `first` is the one to queue for at once, or RX_ALL_ALIKE. On failure none is held. */
rx_status rx_lockset_take(rx_lock_request *lock_requests, int count, int first);

#endif
