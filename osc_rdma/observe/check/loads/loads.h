/* Watching the program's own loads and stores, under osc_rdmax_check_loads. Without it, each
 * function does nothing.
 *
 * An access is judged when the checker next runs, so only the stretch between two runs is known. It
 * counts as complete from the start of that stretch, and as issued at its end. Both choices can
 * only hide a race. */
#ifndef RX_OBSERVE_CHECK_LOADS_LOADS_H
#define RX_OBSERVE_CHECK_LOADS_LOADS_H

#include "observe/check/window.h"

/* Called without the mutex, at the end of MPI_Init and in MPI_Finalize. */
void rx_loads_start(void);
void rx_loads_stop(void);

/* For a new window, and for one that is being freed. */
void rx_loads_add(rx_checked *window);
void rx_loads_remove(rx_checked *window);

/* Judges the accesses up to a count that rx_hits_so_far has given. The clock must have all that
 * messages had brought by then, and nothing yet of the call that the program is making.
 *
 * MPI lets a program poll a flag by loads and MPI_Win_sync. So the last load before that call is
 * taken for a flag's, and no load of that address counts from then on. */
void rx_loads_collect(uint64_t so_far, bool before_sync);

/* Judges only the accesses to buffers in flight, which need no clock, and drops the others. */
void rx_loads_collect_for_buffers(void);

/* Begins a stretch, once the clock has been told to others or the program is about to go on. */
void rx_loads_resume(void);

/* Needs no mutex. The address at which the kernel and the network can reach a buffer. */
uint64_t rx_loads_unwatched(rx_buffer buffer);

#endif
