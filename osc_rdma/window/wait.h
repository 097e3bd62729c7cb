/* Waiting for other ranks: the time that it takes, and a report if it takes too long. */
#ifndef RX_WINDOW_WAIT_H
#define RX_WINDOW_WAIT_H

#include "window/window.h"

typedef enum {
    RX_FOR_CREATION, /* these four name no single rank */
    RX_FOR_NOTIFICATION,
    RX_FOR_FREE,
    RX_FOR_COMPLETES,
    RX_FOR_ARRIVAL,
    RX_FOR_POST,
    RX_FOR_LOCK,
    RX_FOR_GLOBAL_LOCK,
    RX_FOR_UPDATE_LOCK,
    RX_FOR_GRANT, /* of a lock that went by message */
    RX_FOR_ANSWER,
    RX_FOR_POST_AND_ANSWER,
    RX_FOR_REQUEST,
    RX_FOR_SENDS,
    RX_FOR_TRANSFERS,
    RX_FOR_REGIONS,
    RX_AWAITED_COUNT
} rx_awaited;

enum {
    RX_ANY_RANK = -1
};

/* One wait of one thread. */
typedef struct {
    rx_window *win;
    int rank;
    rx_awaited what;
    unsigned turns;
    bool traced, reported;
    uint64_t since, counted; /* times, or 0 before the first look at the clock */
    const char *call;        /* set only while another thread may take the turns */
    ompi_group_t *group;     /* those who are awaited, if they are several but not all */
    /* Says who is awaited, where that is more than `rank` can. */
    void (*name_ranks)(const rx_window *win, char *text, size_t capacity);
} rx_waiter;

typedef struct {
    uint64_t stall_nanoseconds; /* 0 for no reports */
    bool aborts;
    _Atomic bool timed; /* looking at the clock in every turn slows short waits */
    /* While waits are timed, this is told of each turn, which has lasted from `counted` until
     * now. */
    void (*watcher)(const rx_waiter *waiter, uint64_t now);
} rx_waiting_type;

extern __attribute__((visibility("hidden"))) rx_waiting_type rx_waiting;

extern __attribute__((visibility("hidden"))) const char *rx_only_call;
extern __attribute__((visibility("hidden"))) _Thread_local const char *rx_thread_call;

/* Names the MPI call of this thread, before anything that may wait. Thread-local storage costs a
 * plug-in a function call, which a program without threads is spared. */
RX_INLINE void rx_calling(const char *call)
{
    if (RX_UNLIKELY(rx_threaded))
        rx_thread_call = call;
    else
        rx_only_call = call;
}

RX_INLINE rx_waiter rx_waiter_for(rx_window *win, int rank, rx_awaited what)
{
    return (rx_waiter){.win = win, .rank = rank, .what = what};
}

/* As in "rank 2 to call MPI_Win_post". */
typedef struct {
    char text[320];
} rx_wait_text;

rx_wait_text rx_waiter_describe(const rx_waiter *self);

/* Traces, reports or ends a wait that has lasted long. */
void rx_waiter_oversee(rx_waiter *self, uint64_t now);

/* From the progress callback: the same for requests, whose waits are Open MPI's. */
void rx_waiter_oversee_requests(void);

/* Oversees a wait, and counts the time as this thread's. */
void rx_waiter_look(rx_waiter *self);

/* Before and after the pause of each turn, which counts `turns`. */
RX_INLINE void rx_waiter_begin_turn(rx_waiter *self)
{
    if (RX_UNLIKELY(atomic_load_explicit(&rx_waiting.timed, memory_order_relaxed)) && !self->since)
        rx_waiter_look(self);
}

RX_INLINE void rx_waiter_end_turn(rx_waiter *self)
{
    if (RX_UNLIKELY(atomic_load_explicit(&rx_waiting.timed, memory_order_relaxed) ||
                    self->turns % RX_TURNS_BETWEEN_CLOCKS == 0))
        rx_waiter_look(self);
}

/* One whole turn, with Open MPI's progress. Returns an error once waiting is pointless. */
rx_status rx_waiter_pause(rx_waiter *self);

/* The same for a wait that a rank of this node should soon end. Its first turns leave Open MPI's
 * progress out. */
rx_status rx_waiter_pause_briefly(rx_waiter *self);

/* Waits until a word has reached a count. */
rx_status rx_waiter_reach(rx_waiter self, const rx_word *word, uint64_t count);

/* For a wait in an exchange that knows of no window. The progress callback then oversees it. */
void rx_waiter_watch(rx_waiter *self);
void rx_waiter_unwatch(rx_waiter *self);

#endif
