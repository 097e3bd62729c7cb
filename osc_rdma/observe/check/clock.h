/* This process's vector clock: for each process, the last of its completions that is known to come
 * before whatever this one does next. Its threads count as one.
 *
 * It may know too much, which only hides a race, but never too little. So where order may have
 * passed from a process in a way that we cannot follow, we owe that process a look at its clock,
 * and settle before the next operation.
 *
 * A window of our own shows each process's clock to the others, and has cells in which they leave
 * theirs. */
#ifndef RX_OBSERVE_CHECK_CLOCK_H
#define RX_OBSERVE_CHECK_CLOCK_H

#include "observe/check/state.h"

typedef uint64_t rx_time;

/* The clock at some moment. */
typedef struct {
    uint64_t holders;
    rx_time times[];
} rx_moment;

/* Outside, and collective on MPI_COMM_WORLD. */
void rx_clock_start(void);
void rx_clock_stop(void);

/* Marks a completion, and returns its time. */
rx_time rx_clock_tick(void);

/* The same for one that may turn out to be none. Cells are not brought up to date for it, unless it
 * is confirmed. */
rx_time rx_clock_tick_in_advance(void);
void rx_clock_confirm(void);

rx_moment *rx_clock_now(void);
rx_moment *rx_moment_new(const void *times);
void rx_moment_release(rx_moment *moment);

RX_INLINE size_t rx_moment_bytes(void)
{
    return (size_t)rx_check.ranks * sizeof(rx_time);
}

/* As a message carries it: the times, and then for each process whether a look is owed. */
RX_INLINE size_t rx_clock_bytes(void)
{
    return 2 * rx_moment_bytes();
}

void rx_clock_write(void *carried);
void rx_clock_merge(const void *carried);

/* The second owes it anew before every operation. */
void rx_clock_owe(int process);
void rx_clock_owe_always(int process);

/* Outside. Waits for the processes that are owed a look. */
void rx_clock_settle(void);

/* Whether none is. */
bool rx_clock_is_settled(void);

typedef enum {
    RX_CELL_MEMORY,   /* from those who write to a process's windows, where anyone may read */
    RX_CELL_ANY_LOCK, /* from those who have unlocked it */
    RX_CELL_EXCLUSIVE
} rx_cell;

/* Outside. These leave our clock in a cell of each process, and take in what is in one. */
void rx_clock_leave(rx_cell cell, const int *processes, int count);
void rx_clock_collect(rx_cell cell, const int *processes, int count);

#endif
