/* A simulated job of 100,000 ranks. Those of one node are real processes. Each collective is given
 * the result that the other ranks would bring about, and then runs as it is on a PML that only
 * counts. */
#ifndef TESTS_SCALE_JOB_H
#define TESTS_SCALE_JOB_H

#include "memory/directory.h"

enum {
    RANKS = 100000,
    NODE_RANKS = 100,
    FIRST_REAL = 51200,
    KEY_BYTES = 32,
    RANDOM_KEY_BYTES = 16
};

/* Before the processes fork. */
void job_prepare(void);

/* What the other ranks say of themselves, and of their node. */
const rx_member_row *invented_member(int rank);
const rx_node_row *invented_node(int leader);

/* Of the simulated card. */
extern long endpoints_made;
extern long collectives_run; /* over all ranks */

/* By all the real ranks together, since they were last cleared. */
typedef struct {
    _Atomic long from_far, from_near; /* bytes received */
    _Atomic long heap;                /* the sum of what each has added at its peak */
} node_costs;

extern node_costs *job_costs;

/* Collective on the real ranks. */
void job_clear_costs(void);
void job_barrier(void);

#endif
