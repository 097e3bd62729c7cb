/* The program's accesses, from the signal that shows one until the checker next runs.
 *
 * Each costs some 20 microseconds, so there is a budget: a start-up allowance, and then about a
 * quarter of the time. An access that goes unseen can only hide a race. */
#ifndef RX_OBSERVE_CHECK_LOADS_HITS_H
#define RX_OBSERVE_CHECK_LOADS_HITS_H

#include "observe/check/loads/hit.h"

void rx_hits_start(void);
void rx_hits_stop(void);

/* In a signal handler. `has_run` says whether the interrupted thread has executed the instruction
 * already. It may pause the thread. False if the budget or the room is used up. */
bool rx_hit_record(uint64_t address, rx_hit_kind kind, bool has_run);

/* These need no mutex. */
bool rx_hits_are_waiting(void);
bool rx_hits_of_others_are_waiting(void); /* the last is another thread's */
uint64_t rx_hits_so_far(void);

/* Takes the next hit that is the program's own and not MPI's. It goes no further than `so_far`, an
 * earlier value of rx_hits_so_far. */
bool rx_hit_take(rx_hit *hit, uint64_t so_far);

/* The time that hits get from now on. An access at which a thread is paused counts again then. */
void rx_hits_set_time(uint64_t time);

/* Charges the budget for setting a watchpoint or closing pages, which cost about as much as a
 * hit. */
void rx_hits_charge(void);

/* Whether the budget is worth another round of watching. */
bool rx_hits_are_affordable(void);

#endif
