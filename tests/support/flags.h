/* Counters that ranks share outside MPI, to show the order of events by logic and not by timing.
 * They lie in a file, which the hosts of the test network all see. */
#ifndef TESTS_FLAGS_H
#define TESTS_FLAGS_H

#include "support.h"

#include <stdatomic.h>

enum {
    FLAG_COUNT = 64
};

/* Collective: FLAG_COUNT counters, all zero. */
atomic_long *flags_make(MPI_Comm comm);
void flags_free(atomic_long *flags);

/* Waits until the flag reaches the value, serving other ranks meanwhile. */
void flag_await(atomic_long *flag, long value);
/* The same with no MPI call. Gives up, and returns false, long after any rank should be done. */
bool flag_await_outside_mpi(atomic_long *flag, long value);

void serve_others(void);
/* Gives something that must not happen the time to happen. */
void linger(void);

#endif
