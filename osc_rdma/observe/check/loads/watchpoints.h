/* The processor's four watchpoints, on the thread that called MPI_Init. A hit raises SIGTRAP.
 *
 * Three watch up to 8 bytes each. The fourth is a breakpoint in sigaction, so that the signals can
 * be handed back before the program installs a handler of its own. */
#ifndef RX_OBSERVE_CHECK_LOADS_WATCHPOINTS_H
#define RX_OBSERVE_CHECK_LOADS_WATCHPOINTS_H

#include "observe/check/loads/hits.h"

/* False, with errno set, if the kernel gives none. The other functions then do nothing. */
bool rx_watchpoints_open(void);
void rx_watchpoints_close(void);

/* In rising order of importance: a later purpose may take the watchpoint of an earlier one. */
typedef enum {
    RX_WATCH_NOTHING,
    RX_WATCH_ORIGIN, /* for stores only */
    RX_WATCH_RESULT_END,
    RX_WATCH_WINDOW,
    RX_WATCH_RESULT
} rx_watch_purpose;

/* Asks for the first bytes from `low` to `high` to be watched, from the next enabling on. */
void rx_watchpoint_set(const void *owner, uint64_t low, uint64_t high, rx_watch_purpose purpose);

/* Takes effect at once. */
void rx_watchpoints_clear(const void *owner);

/* Disabling needs no mutex. */
void rx_watchpoints_enable(void);
void rx_watchpoints_disable(void);

/* Whether a call of sigaction would be noticed. */
bool rx_watchpoints_guard_sigaction(void);

typedef enum {
    RX_TRAP_FOREIGN,
    RX_TRAP_ACCESS, /* which has been recorded */
    RX_TRAP_SIGACTION
} rx_trap;

/* In the handler, for a signal of a performance event with this mark and address. */
rx_trap rx_watchpoint_hit(uint64_t mark, uint64_t address);

#endif
