/* The networks that rdmax drives by itself, so that any thread may poll them with no lock of Open
 * MPI's. */
#ifndef RX_PROGRESS_SOURCES_H
#define RX_PROGRESS_SOURCES_H

#include "core/base.h"

enum {
    RX_MOST_SOURCES = 8,
    RX_SOURCE_IS_TAKEN = -1
};

typedef struct {
    int descriptor; /* readable when there is something to look at; or -1 */
    /* Serves what has come, and returns how much; or RX_SOURCE_IS_TAKEN if another thread is at it.
     * NULL for a doorbell: a datagram socket, which only the thread reads. */
    int (*look)(void);
    /* Before a sleep on the descriptor. False if it needs another look first. May be NULL. */
    bool (*prepare)(void);
} rx_source;

/* What the program's threads and the progress thread leave for each other. All are hints. */
extern __attribute__((visibility("hidden"))) struct rx_signs {
    _Atomic bool polled;  /* the program has run progress */
    _Atomic bool traffic; /* one of these networks has been used */
    _Atomic bool backlog; /* work is left that no descriptor will announce */
    rx_word pass_time;    /* when the current or the last pass began, once there are sources */
} rx_signs;

/* Setting and taking a sign both read it first, so that threads which poll share its cache line and
 * do not pass it around. */
RX_INLINE void rx_sign_set(_Atomic bool *sign)
{
    if (!atomic_load_explicit(sign, memory_order_relaxed))
        atomic_store_explicit(sign, true, memory_order_relaxed);
}

RX_INLINE bool rx_sign_take(_Atomic bool *sign)
{
    bool was_set = atomic_load_explicit(sign, memory_order_relaxed);
    if (was_set)
        atomic_store_explicit(sign, false, memory_order_relaxed);
    return was_set;
}

/* Sources last until MPI ends. */
extern __attribute__((visibility("hidden"))) _Atomic unsigned rx_source_count;
extern __attribute__((visibility("hidden"))) rx_source rx_sources[RX_MOST_SOURCES];

/* Set if some network has no descriptor. A look at such a network reads only memory, and costs next
 * to nothing. */
extern __attribute__((visibility("hidden"))) _Atomic bool rx_sources_are_cheap;

void rx_sources_add(rx_source source);
void rx_sources_forget(void);

/* These call `look` and `prepare` of every source. */
int rx_sources_look(void);
bool rx_sources_prepare(void);

#endif
