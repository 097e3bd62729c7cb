/* Operations whose origin or result is on a device: each goes in chunks through host memory, and is
 * locally complete once it has been issued. */
#ifndef RX_API_STAGED_H
#define RX_API_STAGED_H

#include "accumulate/accumulate.h"

typedef struct rx_stage rx_stage;

/* Whether an operation's origin or result is on a device. */
bool rx_is_staged(const rx_op *op);

/* `*stage` starts as NULL, and has the chunk that is under way when an attempt stops. */
rx_status rx_issue_staged(rx_peer *peer, const rx_op *op, rx_stage **stage);

/* Releases a stage, which may be NULL. */
void rx_stage_drop(rx_stage *stage);

#endif
