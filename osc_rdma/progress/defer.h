/* The one slow-path queue: work that could not be done on the spot, run from the progress
 * callback until it reports that it is finished.
 *
 * The queue owns its elements, so nothing of the caller's is linked into it. Adding and cancelling
 * are safe from any thread and from inside a running item. One thread runs the queue at a time. */
#ifndef RX_PROGRESS_DEFER_H
#define RX_PROGRESS_DEFER_H

#include "core/threads/mutex.h"

typedef enum {
    RX_WORK_DONE,
    RX_WORK_IDLE, /* run me again; nothing happened */
    RX_WORK_BUSY, /* run me again; something happened */
    /* Run me again at leisure. A pass runs one such item, so they cost the same however many. */
    RX_WORK_PARKED,
} rx_work_state;

/* Must not wait. */
typedef rx_work_state rx_work(void *argument);

/* While a permit is true, its work needs nothing of Open MPI, and the progress thread may do it.
 * Work with a NULL permit is never the thread's. */
typedef const _Atomic bool rx_permit;

RX_INLINE bool rx_permits(rx_permit *permit)
{
    return permit && atomic_load_explicit(permit, memory_order_acquire);
}

/* `discard`, which may be NULL, releases the argument of an item that is cancelled. After a
 * cancel from inside an item it runs later, so it must not need the owner then. */
rx_status rx_defer_with(rx_permit *permit, const void *owner, rx_work *work, void *argument,
                        void (*discard)(void *));

RX_INLINE rx_status rx_defer(const void *owner, rx_work *work, void *argument,
                             void (*discard)(void *))
{
    return rx_defer_with(NULL, owner, work, argument, discard);
}

/* For work that needs at most one item: `*queued` says whether it has one. The work clears it
 * before it looks at its state, and returns rx_defer_again(queued) if it is not finished. Both
 * sides are sequentially consistent, so either the work sees a change or its maker sees no item. */
RX_INLINE rx_status rx_defer_once_with(rx_permit *permit, _Atomic bool *queued, const void *owner,
                                       rx_work *work, void *argument)
{
    if (atomic_load(queued) || atomic_exchange(queued, true))
        return RX_OK;
    rx_status status = rx_defer_with(permit, owner, work, argument, NULL);
    if (status)
        atomic_store(queued, false);
    return status;
}

RX_INLINE rx_status rx_defer_once(_Atomic bool *queued, const void *owner, rx_work *work,
                                  void *argument)
{
    return rx_defer_once_with(NULL, queued, owner, work, argument);
}

RX_INLINE rx_work_state rx_defer_again(_Atomic bool *queued)
{
    return atomic_exchange(queued, true) ? RX_WORK_DONE : RX_WORK_IDLE;
}

RX_INLINE rx_work_state rx_defer_park(_Atomic bool *queued)
{
    return atomic_exchange(queued, true) ? RX_WORK_DONE : RX_WORK_PARKED;
}

/* On return no item of `owner` is queued, or running on another thread. */
void rx_defer_cancel(const void *owner);

/* Runs each item once, and returns how many got something done. */
int rx_defer_run(void);

/* The same for the progress thread. Its passes are rare, so each runs all the parked items. */
int rx_defer_run_permitted(void);

/* As rx_defer_run, and then runs the blocking work that an item has asked for: a function that may
 * wait. That runs outside the queue, so the queue goes on meanwhile. */
int rx_defer_run_with_blocking_work(void);

/* For a running item. Returns false if this pass can have no blocking work, or no more. */
bool rx_defer_blocking_work(void (*blocking_work)(void *argument), void *argument);

/* How many reasons this thread has to run no blocking work. A program without threads uses
 * rx_only_bars, and is spared the function call that thread-local storage costs a plug-in. */
extern __attribute__((visibility("hidden"))) int rx_only_bars;
extern __attribute__((visibility("hidden"))) _Thread_local int rx_thread_bars;

/* Adds to those reasons, and gives their number. Any call of ours that may run progress is one,
 * since its caller may hold a lock or a network that the blocking work would wait for. */
RX_INLINE int rx_defer_bar_blocking_work(int delta)
{
    return RX_UNLIKELY(rx_threaded) ? (rx_thread_bars += delta) : (rx_only_bars += delta);
}

/* How many items have been run, in all passes so far. */
extern rx_word rx_defer_calls;

/* Frees the spare elements. */
void rx_defer_trim(void);

#endif
