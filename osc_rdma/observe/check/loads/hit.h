/* One load or store of the program's, as a signal has shown it. */
#ifndef RX_OBSERVE_CHECK_LOADS_HIT_H
#define RX_OBSERVE_CHECK_LOADS_HIT_H

#include "observe/check/caller.h"

typedef enum {
    RX_HIT_LOAD,
    RX_HIT_STORE,
    RX_HIT_EITHER /* a watchpoint cannot tell */
} rx_hit_kind;

typedef struct {
    uint64_t address; /* of one byte that it touches */
    rx_hit_kind kind;
    uint64_t time; /* see rx_hits_set_time */
    rx_stack stack;
} rx_hit;

#endif
