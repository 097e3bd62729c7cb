/* What the files of the support library need from each other. */
#ifndef TESTS_SUPPORT_INTERNAL_H
#define TESTS_SUPPORT_INTERNAL_H

#include "support.h"

#include <stdatomic.h>

/* A refused or half-empty call may be counted or not, hence two bounds for each route. */
struct proof {
    MPI_T_pvar_handle counters[ROUTE_COUNT], message_round_trips, offers, offers_taken_back, rings;
    atomic_ullong at_least[ROUTE_COUNT];
    atomic_ullong at_most[ROUTE_COUNT];
};

void test_flavour(const char *name);

void proof_start(int thread_level);
void proof_finish(void);
void proof_open(struct window *w);
void proof_close(struct window *w);

void tally_start(void);
void tally_finish(void);
void tally_watch(struct window *w);
void tally_forget(struct window *w);

#endif
