/* What a data call asks for, if the window is sure to accept it. */
#ifndef RX_OBSERVE_CHECK_OPERATION_H
#define RX_OBSERVE_CHECK_OPERATION_H

#include "observe/check/buffer.h"
#include "observe/event.h"

typedef struct {
    rx_code code;
    rx_type type;
    uint64_t source_bytes, result_bytes;
    rx_runs target; /* from the start of its window */
} rx_operation;

/* False for a call that moves nothing or may be refused, or whose runs are too many. Otherwise the
 * caller frees the vectors. Needs no mutex. */
bool rx_operation_read(rx_operation *self, const rx_call *call);

bool rx_call_writes(const rx_call *call);

#endif
