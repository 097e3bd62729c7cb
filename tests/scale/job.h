/* A simulated job of 100,000 ranks. Those of one node are real processes. The collectives of
 * net/pml/collective.h run among these, and invent what the other ranks would have sent. */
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

#endif
