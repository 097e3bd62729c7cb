/* Operations, from their call until they are complete and reported to their targets. All of these
 * are called without the checker's mutex.
 *
 * In a fence epoch, and with osc_rdmax_check_delay in any, operations are held back until a call
 * must complete them. */
#ifndef RX_OBSERVE_CHECK_PENDING_OP_H
#define RX_OBSERVE_CHECK_PENDING_OP_H

#include "observe/check/window.h"

int rx_pending_op_begin(const rx_call *call);

/* Ranks of a window, from `first` on. */
typedef struct {
    int first, count;
} rx_ranks;

RX_INLINE rx_ranks rx_all_ranks(const rx_checked *window)
{
    return (rx_ranks){0, window->win->size};
}

/* Makes a call that completes the operations to some ranks. With no call, it completes them by
 * itself. */
int rx_pending_ops_complete(rx_checked *window, rx_ranks ranks, rx_level level,
                            const rx_call *call);

/* From the progress callback: completes the requests whose operations are. */
void rx_pending_ops_poll(void);

#endif
