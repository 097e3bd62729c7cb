/* A random operation between random shapes, with what their memory must hold afterwards. */
#ifndef UNIT_TRIAL_H
#define UNIT_TRIAL_H

#include "core/op.h"
#include "shape.h"

typedef struct {
    rx_op op;
    shape *target, *source, *sink;
    unsigned char *wanted_target, *wanted_source, *wanted_sink;
} trial;

/* The operation's target is an address, as in a dynamic window. */
trial *trial_new(size_t most_bytes);
/* Makes it an offset from `base`. */
void trial_rebase(trial *self, uint64_t base);
/* Checks all three sides, unused bytes included, and frees the trial. */
void trial_finish(trial *self);

#endif
