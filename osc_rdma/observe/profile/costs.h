/* The opening of the summary: the job's totals, and the few findings that cost most. */
#ifndef RX_OBSERVE_PROFILE_COSTS_H
#define RX_OBSERVE_PROFILE_COSTS_H

#include <stdio.h>

#include "core/base.h"

typedef enum {
    RX_COST_OF_CALLS,
    RX_COST_OF_HABIT, /* that there is advice against */
    RX_TOTAL_WINDOWS,
    RX_TOTAL_OPERATIONS,
    RX_TOTAL_BYTES,
    RX_TOTAL_RUN
} rx_cost_kind;

/* All functions are called by one thread at a time. Costs of one kind and text add up. */
RX_PRINTF(4, 5)
void rx_cost_add(rx_cost_kind kind, uint64_t nanoseconds, uint64_t count, const char *format, ...);

/* Writes this process's costs, one on each line, and forgets them. */
void rx_costs_export(FILE *file);

/* Writes the opening from the lines of any number of processes. */
void rx_costs_summarise(FILE *file, char *lines);

#endif
