/* Finding the program's call on the stack. */
#ifndef RX_OBSERVE_CHECK_CALLER_H
#define RX_OBSERVE_CHECK_CALLER_H

#include "observe/check/state.h"

/* The innermost return address that is in neither rdmax nor Open MPI. */
uint64_t rx_caller(void);

void rx_callers_forget(void);

#endif
