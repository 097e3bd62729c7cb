/* The general path of a data call: checks its arguments, epoch and range, and issues it. */
#ifndef RX_API_CALL_H
#define RX_API_CALL_H

#include "window/call.h"

int rx_call_run(const rx_call *call);

#endif
