/* A biased lock between a program without threads and the progress thread. It guards everything
 * that a mutex of core/threads/mutex.h guards in a program with threads, where it does nothing.
 *
 * The program pays no atomic instruction: it writes its depth and then reads the flags. The thread
 * writes the flags, has the kernel fence the program (membarrier), and then reads the depth. So one
 * of them sees the other. The thread never waits for the program. It backs off, and leaves
 * RX_HAND_OVER set. tests/protocols/hand_over.pml is the model. */
#ifndef RX_CORE_THREADS_BIASED_H
#define RX_CORE_THREADS_BIASED_H

#include "core/threads/mutex.h"

enum {
    RX_THREAD_WANTS = 1,  /* the thread has the lock, or is asking for it */
    RX_CALLBACKS_DUE = 2, /* it has left work that only the program may do */
    RX_HAND_OVER = 4      /* it should watch the networks once the program's call ends */
};

extern __attribute__((visibility("hidden"))) struct rx_biased {
    _Atomic unsigned depth; /* the program's */
    _Atomic unsigned flags;
} rx_biased;

extern __attribute__((visibility("hidden"))) _Thread_local bool rx_biased_is_taker;

RX_INLINE unsigned rx_biased_flags(void)
{
    return atomic_load_explicit(&rx_biased.flags, memory_order_acquire);
}

RX_INLINE unsigned rx_biased_depth(void)
{
    return atomic_load_explicit(&rx_biased.depth, memory_order_acquire);
}

RX_INLINE bool rx_on_progress_thread(void)
{
    return RX_UNLIKELY(rx_biased_flags() & RX_THREAD_WANTS) && rx_biased_is_taker;
}

/* For assertions: whether the caller may touch what the lock guards. */
bool rx_biased_is_held(void);

void rx_biased_enter_slowly(void);

/* The program's side, which may nest. The result is for rx_biased_leave. */
RX_INLINE bool rx_biased_enter(void)
{
    RX_ASSERT(!rx_on_progress_thread());
    if (RX_UNLIKELY(rx_threaded))
        return false;
    atomic_store_explicit(&rx_biased.depth, rx_biased_depth() + 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (RX_UNLIKELY(rx_biased_flags() & (RX_THREAD_WANTS | RX_CALLBACKS_DUE)))
        rx_biased_enter_slowly();
    return true;
}

RX_INLINE void rx_biased_leave(const bool *entered)
{
    if (RX_LIKELY(*entered))
        atomic_store_explicit(&rx_biased.depth, rx_biased_depth() - 1, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Holds the lock until the block ends. It opens every function that Open MPI calls back. */
#define RX_EXCLUDE_THREAD()                                                                        \
    __attribute__((cleanup(rx_biased_leave), unused)) const bool excludes_thread = rx_biased_enter()

/* Sets rx_threaded, while the thread may be running. Outside the lock. */
void rx_biased_allow_threads(void);

/* False, with errno set, if the kernel has no such fence. */
bool rx_biased_is_possible(void);

/* The thread's side. Preparing can take milliseconds. */
void rx_biased_prepare(void);
bool rx_biased_try_take(void);
void rx_biased_release(void);

typedef struct rx_program_callback {
    struct rx_program_callback *next;
    void (*run)(struct rx_program_callback *callback);
} rx_program_callback;

/* Runs a callback that needs Open MPI: at once, or else first thing when the program next enters.
 */
void rx_biased_run_in_program(rx_program_callback *callback);

#endif
