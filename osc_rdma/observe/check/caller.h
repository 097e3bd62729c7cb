/* Finding the program's calls on the stack. */
#ifndef RX_OBSERVE_CHECK_CALLER_H
#define RX_OBSERVE_CHECK_CALLER_H

#include "observe/check/state.h"

enum {
    RX_STACK_FRAMES = 6
};

/* Return addresses, innermost first. The rest are 0. */
typedef struct {
    uint64_t addresses[RX_STACK_FRAMES];
} rx_stack;

/* The frames above those of rdmax and Open MPI, as far as `main`. */
rx_stack rx_caller(void);

typedef enum {
    RX_CODE_OF_PROGRAM,
    RX_CODE_OF_MPI, /* rdmax, Open MPI, or a network's library */
    RX_CODE_OF_LIBC
} rx_code_owner;

rx_code_owner rx_owner_of_code(uint64_t return_address);

void rx_callers_forget(void);

#endif
