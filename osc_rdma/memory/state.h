/* A rank's window state, which lies in its node's shared segment.
 *
 * Words marked "by sync" change only through route/sync/, which uses the CPU's atomics or the
 * network's, as the whole window has agreed. The CPU's are sequentially consistent, and their owner
 * reads with acquire, so whoever sees a count also sees what was complete before its signal. */
#ifndef RX_MEMORY_STATE_H
#define RX_MEMORY_STATE_H

#include "core/data/apply.h"
#include "net/rma.h"

enum {
    RX_BARRIER_ROUNDS = 32,
    RX_WATCH_FLAGS = 256,
    RX_MOST_PEER_SLOTS = 4096,
    RX_USUAL_COUNTERS = 32,
    RX_MOST_COUNTERS = 1 << 20
};

/* Where the owner's region journal is. Written by the owner alone: see core/tables/journal.h. */
typedef struct {
    rx_word stamp;
    uint64_t address;
    unsigned char key[RX_LARGEST_HOST_KEY];
} rx_journal_head;

typedef struct {
    /* The lock of MPI_Win_lock; on rank 0, the global word of a two-level lock; and the lock for
     * accumulates in the network domain. By sync. */
    _Alignas(RX_CACHE_LINE) rx_word lock;
    _Alignas(RX_CACHE_LINE) rx_word global_lock;
    _Alignas(RX_CACHE_LINE) rx_word update_lock;
    /* How many of the owner's threads are applying offered accumulates: see route/sync/update.h. */
    rx_word serving;
    /* How many MPI_Win_complete calls have ever named this rank. By sync. */
    _Alignas(RX_CACHE_LINE) rx_word completes;
    /* Changes when a peer tells this rank of a detach. By sync, or where the network has no atomics
     * by puts. */
    _Alignas(RX_CACHE_LINE) rx_word detaches;
    /* Set by the owner once it is in MPI_Win_free, and has no operation under way. */
    _Atomic bool freeing;
    /* Set by or for a rank whose window has broken. */
    _Atomic bool alarm;
    /* How many fences each round's partner has reached. By sync. */
    _Alignas(RX_CACHE_LINE) rx_word barrier[RX_BARRIER_ROUNDS];
    /* For passing values in a collective call: see epoch/counters.c. By sync. */
    rx_word exchange[RX_BARRIER_ROUNDS];
    _Alignas(RX_CACHE_LINE) rx_journal_head journal;
    /* The accumulate locks of the CPU domain. By the CPUs of this node. */
    rx_stripes stripes;
    /* Where the network has no atomics, these flags take the place of the second set below. A rank
     * puts a 1 at its number modulo their count. */
    _Atomic uint8_t watch_flags[RX_WATCH_FLAGS];
    /* Two sets with a bit for each peer slot, by sync. In the first, a rank flips its bit with each
     * post to the owner. In the second it sets its bit to hear of the owner's next detach. A place
     * for offers follows for each peer slot.
     *
     * Each rank has a peer slot of its own, up to a limit. Beyond it ranks share the bits of the
     * second set, only those of the node use the first, and the places go to those who ask first.
     */
    _Alignas(RX_CACHE_LINE) rx_word sets[];
} rx_state;

/* Words are named by their byte offset. */
#define RX_WORD(field) offsetof(rx_state, field)

RX_INLINE size_t rx_set_words(int peer_slots)
{
    return ((size_t)peer_slots + 63) / 64;
}

RX_INLINE uint64_t rx_set_bit(int peer_slot)
{
    return UINT64_C(1) << peer_slot % 64;
}

/* The byte offsets, within rx_state, of the words that hold a peer slot's bits. */
RX_INLINE size_t rx_post_word(int peer_slot)
{
    return offsetof(rx_state, sets) + (size_t)peer_slot / 64 * sizeof(rx_word);
}

RX_INLINE size_t rx_watch_word(int peer_slots, int peer_slot)
{
    return rx_post_word(peer_slot) + rx_set_words(peer_slots) * sizeof(rx_word);
}

/* What an origin and its target decide about an offer by: see route/rdma/offer.h. */
typedef struct {
    _Atomic uint8_t generation; /* written by the origin */
    _Atomic uint8_t claimed;    /* written by the target */
} rx_offer_place;

RX_INLINE size_t rx_offer_place_at(int peer_slots, size_t place)
{
    return rx_watch_word(peer_slots, 0) + rx_set_words(peer_slots) * sizeof(rx_word) +
           place * sizeof(rx_offer_place);
}

/* The notification counters come last. Each has two words, since a NIC's atomics need not be
 * atomic against a CPU's: first come all those that the CPUs of the node add to, and then the
 * NIC's. */
RX_INLINE size_t rx_counter_word(int peer_slots, uint32_t place)
{
    return rx_round_up(rx_offer_place_at(peer_slots, (size_t)peer_slots), RX_CACHE_LINE) +
           place * sizeof(rx_word);
}

RX_INLINE rx_word *rx_state_word(rx_state *state, size_t offset)
{
    return (rx_word *)((char *)state + offset);
}

/* Carries out a peer's request to add to a word. Only counters and posts may be named. */
RX_INLINE rx_status rx_state_serve_signal(rx_state *state, int peer_slots, size_t word,
                                          uint64_t delta)
{
    bool counter = word >= offsetof(rx_state, completes) && word < offsetof(rx_state, journal);
    bool post = word >= rx_post_word(0) && word <= rx_post_word(peer_slots - 1);
    if (word % sizeof(rx_word) || !(counter || post))
        return RX_ERR_MALFORMED;
    atomic_fetch_add(rx_state_word(state, word), delta);
    return RX_OK;
}

#endif
