/* Decides how often a pass of progress looks at our own networks. A look may be a system call,
 * which delays the program's messages and its computation. The caller brings the time. */
#ifndef RX_PROGRESS_PACE_H
#define RX_PROGRESS_PACE_H

#include "core/base.h"

/* Statistics, which racing threads may get wrong. All zeros is quiet. */
typedef struct {
    rx_word traffic, looked, left; /* the last times of each */
    rx_word waiting, polling;      /* streaks of passes */
} rx_pace;

typedef struct {
    unsigned looks;  /* at most; the first that finds something is the last */
    bool is_polling; /* the program serves its peers by itself */
} rx_pass;

void rx_pace_note_traffic(rx_pace *self, uint64_t now);
bool rx_pace_is_hot(const rx_pace *self, uint64_t now);

rx_pass rx_pace_enter(rx_pace *self, uint64_t now);

/* After a pass that has taken a while, so that this does not count as the program's time. */
void rx_pace_leave(rx_pace *self, uint64_t now);

/* Whether large operations are worth handing to the progress thread. All zeros says that they are.
 */
typedef struct {
    rx_word last;          /* when the call of the last one ended; 0 once the program is back */
    rx_word quick_returns; /* in a row */
} rx_launches;

/* At the end of a call that has begun such an operation. Returns whether to hand it over. */
bool rx_launches_add(rx_launches *self, uint64_t now);

/* Notes that the program is back: it waits, or polls in a loop. */
void rx_launches_note_return(rx_launches *self, uint64_t now);

/* How long calls that need no progress may go without it. */
uint64_t rx_pace_poll_interval(uint64_t since_last_message);

#endif
