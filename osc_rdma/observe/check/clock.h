/* This process's vector clock: for each process, the last of its completions that is known to come
 * before whatever this one does next. Its threads count as one.
 *
 * It may know too much, which only hides a race, but never too little. So where order may have
 * passed from a process in a way that we cannot follow, we mark its entry stale,
 * and read its clock before the next operation.
 *
 * A window of our own shows each process's clock to the others, and has cells in which they leave
 * theirs. */
#ifndef RX_OBSERVE_CHECK_CLOCK_H
#define RX_OBSERVE_CHECK_CLOCK_H

#include "observe/check/state.h"

typedef uint64_t rx_time;

/* The clock at some time. */
typedef struct {
    uint64_t holders;
    rx_time times[];
} rx_clock_snapshot;

/* Collective on MPI_COMM_WORLD, and called without the mutex. */
void rx_clock_start(void);
void rx_clock_stop(void);

/* Marks a completion, and returns its time. */
rx_time rx_clock_tick(void);

/* Gives a time for loads and stores that may yet happen. The cells of other processes are not
 * brought up to date for it, unless rx_clock_confirm follows. */
rx_time rx_clock_tick_in_advance(void);
void rx_clock_confirm(void);

rx_clock_snapshot *rx_clock_now(void);
rx_clock_snapshot *rx_clock_snapshot_new(const void *times);
void rx_clock_snapshot_release(rx_clock_snapshot *clock_snapshot);

RX_INLINE size_t rx_clock_snapshot_bytes(void)
{
    return (size_t)rx_check.ranks * sizeof(rx_time);
}

/* The size of a clock as a message carries it: the times, and then for each process whether its
 * entry is stale. */
RX_INLINE size_t rx_clock_bytes(void)
{
    return 2 * rx_clock_snapshot_bytes();
}

void rx_clock_write(void *carried);
void rx_clock_merge(const void *carried);

/* An entry that is marked stale is read once more. One that is always stale is read before every
 * operation. */
void rx_clock_mark_stale(int process);
void rx_clock_mark_always_stale(int process);

/* Reads the clocks of the processes whose entries are stale. Called without the mutex. */
void rx_clock_settle(void);

/* Whether no entry is stale. */
bool rx_clock_is_settled(void);

typedef enum {
    RX_CELL_MEMORY,   /* from those who write to a process's windows, where anyone may read */
    RX_CELL_ANY_LOCK, /* from those who have unlocked it */
    RX_CELL_EXCLUSIVE
} rx_cell;

/* These leave our clock in a cell of each process, and take in what is in one. Called without the
 * mutex. */
void rx_clock_leave(rx_cell cell, const int *processes, int count);
void rx_clock_collect(rx_cell cell, const int *processes, int count);

#endif
