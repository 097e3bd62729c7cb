/* Locks and signals: how the words of a peer's state change. A word is named by its byte offset in
 * rx_state. All ranks that change a word do so by the CPU, or all by a network's atomics, unless
 * the two are coherent. */
#ifndef RX_ROUTE_SYNC_TABLE_H
#define RX_ROUTE_SYNC_TABLE_H

#include "core/threads/lockword.h"
#include "window/peer.h"

typedef struct {
    /* The words lie in this process, and change by its own atomics. */
    bool by_cpu;
    /* If set, requests travel in order with the peer's operations. A lock then has its outcome only
     * after wait_for_grant, and an unlock leaves only with the next flush or
     * rx_sync_drain_sends. */
    bool asynchronous;

    /* Sets `*held` to the attempt's holder, or to 0 if its time ran out. `held` must stay valid
     * until the outcome. */
    rx_status (*lock)(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held);

    /* These two take effect only after all operations that have been issued to the peer. Those
     * need not be complete on return, even locally. A signal adds to a counter or set. */
    rx_status (*unlock)(rx_peer *peer, size_t word, uint64_t holder);
    rx_status (*signal)(rx_peer *peer, size_t word, uint64_t delta);

    /* A signal that waits for nothing, not even for a lock that is on its way. */
    rx_status (*notify)(rx_peer *peer, size_t word, uint64_t delta);

    /* Only if asynchronous. Waits for the outcome of a lock. */
    rx_status (*wait_for_grant)(rx_peer *peer);
    /* Waits until the signals and unlocks so far need this process no more, so that it may leave
     * MPI. NULL if they never do. With `only_notified` it leaves out what travels with the
     * operations, and so never waits behind a lock. */
    rx_status (*drain_sends)(rx_peer *peer, bool only_notified);

    /* Both are NULL, or neither is. `start` sends a record that makes the peer hold back our later
     * operations until it has called `post` for us. So MPI_Win_post sends no message, and
     * MPI_Win_start does not wait. */
    rx_status (*start)(rx_peer *peer);
    void (*post)(rx_peer *peer);

    /* Only if not asynchronous. A compare-and-swap, which gives the word that it found. */
    rx_status (*swap)(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                      uint64_t *seen);
} rx_sync;

#endif
