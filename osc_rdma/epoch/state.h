/* The epoch layer's state, for a window and for a peer. */
#ifndef RX_EPOCH_STATE_H
#define RX_EPOCH_STATE_H

#include <pthread.h>

#include "accumulate/accumulate.h"

/* The kind of this rank's open access epoch. */
typedef enum {
    RX_ACCESS_NONE,
    RX_ACCESS_FENCE,
    RX_ACCESS_START,
    RX_ACCESS_LOCK,
    RX_ACCESS_LOCK_ALL,
} rx_access;

/* A group as the window's peers. The last one used is kept, since programs repeat them. */
typedef struct {
    ompi_group_t *group;
    rx_peer **peers;
    int count;
} rx_group;

/* A window's epochs. Changes are made under `mutex`. */
typedef struct {
    bool on_demand; /* MPI_Win_lock_all locks a rank on first use */
    bool two_level; /* it takes one global word, as each exclusive lock must too */
    _Atomic bool lazy_locks, no_locks; /* the hints */
    _Atomic bool queried;              /* the user holds pointers into the memory of other ranks */

    rx_mutex mutex;
    _Atomic rx_access access;
    bool locks_on_use; /* in this lock_all epoch */
    bool holds_global; /* it has the global word of a two-level lock */
    bool started;    /* a start awaits its complete, though a lock may have taken over the access */
    unsigned locks;  /* how many single targets are locked */
    rx_word writers; /* how many of these locks have a share of the global word */
    _Atomic pthread_t last_writer;         /* the thread that took the last of them */
    struct rx_lock_request *lock_requests; /* lock_all's, one for each rank; made on first use */
    rx_peer *opened;                       /* those opened by a fence, start or lock_all epoch */
    rx_peer *lazy; /* locked last, by `lazy_thread`, and perhaps not granted yet */
    pthread_t lazy_thread;
    rx_group targets, origins; /* of the last start and post */
    bool posted;
    uint64_t completes; /* what the state's count must reach to end the exposure epoch */
    uint64_t fences;
    struct rx_counters *counters; /* see epoch/counters.h; NULL until they are first set */
} rx_epochs;

typedef struct {
    rx_window_with_domain super;
    rx_epochs epochs;
} rx_window_with_epochs;

RX_INLINE rx_epochs *rx_epochs_of(const rx_window *win)
{
    return &((rx_window_with_epochs *)win)->epochs;
}

/*   closed -> opening -> open -> closed
 *
 * A target is opening while its lock is being taken. It leaves and enters `closed` under the mutex.
 *
 * Memory order: data calls read the phase and the sizes with acquire and no mutex. They are
 * stored with release, so a call that finds the target open comes after its lock. */
typedef enum {
    RX_TARGET_CLOSED,
    RX_TARGET_OPENING,
    RX_TARGET_OPEN
} rx_target_phase;

/* A peer as the target of this rank's access epochs. */
typedef struct {
    /* For the shortcuts: the peer's limit while an epoch is open and they may be taken, and
     * otherwise 0. So one comparison checks route, epoch and bounds. The first two are for plain
     * loads and stores, by a put or get and by an accumulate. */
    rx_word direct_size, direct_update_size, batched_size;
    _Atomic rx_target_phase phase;
    uint64_t holder;     /* RX_LOCK_READER or RX_LOCK_WRITER in a passive epoch, otherwise 0 */
    uint64_t held;       /* the same if it was added to the lock word, otherwise 0 */
    bool holds_global;   /* and a share to the global word of a two-level lock */
    bool nested;         /* locked again inside MPI_Win_lock_all */
    bool posts_sent;     /* our bit in the peer's set */
    bool posts_received; /* the peer's bit in our set, as of our last start */
    rx_peer *next_opened;
} rx_target;

typedef struct {
    rx_peer_with_link super;
    rx_target target;
} rx_peer_with_target;

RX_INLINE rx_target *rx_target_of(const rx_peer *peer)
{
    return &((rx_peer_with_target *)peer)->target;
}

RX_INLINE bool rx_target_is_open(const rx_peer *peer)
{
    return peer && rx_target_of(peer)->phase == RX_TARGET_OPEN;
}

#endif
