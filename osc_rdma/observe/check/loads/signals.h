/* Borrowing SIGSEGV and SIGTRAP for page faults, single steps and watchpoints.
 *
 * A signal that is not ours, or a call of sigaction for one of the two, gives both back and stops
 * all watching until they are next borrowed. So the program's handlers run just as they would have.
 */
#ifndef RX_OBSERVE_CHECK_LOADS_SIGNALS_H
#define RX_OBSERVE_CHECK_LOADS_SIGNALS_H

#include <stdbool.h>

/* Whether we can read and step this processor's threads. */
bool rx_signals_can_watch(void);

/* Borrows the signals if need be, enables the watchpoints, and closes the pages if asked to. */
void rx_signals_watch(bool pages);

void rx_signals_give_back(void);

#endif
