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

/* When large operations are worth handing to the progress thread. That depends on how long the
 * program stays away after one. All zeros says that they are, at once. */
typedef struct {
    rx_word last;          /* when the program left the last one; 0 once it is back */
    rx_word quick_returns; /* in a row, for a wait */
    rx_word run;           /* how many have closely followed another, up to the current one */
} rx_launches;

typedef enum {
    RX_HAND_OVER_NOW,
    RX_HAND_OVER_LATER, /* unless the program is back by then */
    RX_HAND_OVER_NEVER
} rx_hand_over_time;

/* At the start of a call with such an operation. Returns whether the program has yet to come back
 * for an earlier one. */
bool rx_launches_begin(rx_launches *self, uint64_t now);

/* Whether the current one will most likely be followed at once, by another or by a wait. */
bool rx_launches_are_a_burst(const rx_launches *self);

/* At the end of that call. */
rx_hand_over_time rx_launches_end(rx_launches *self, uint64_t now);

/* Notes time that a hand-over or the thread has taken, which is no absence of the program. */
void rx_launches_note_delay(rx_launches *self, uint64_t nanoseconds);

/* Notes a pass of progress. Passes in close succession are no absence either, though it takes
 * several to tell a wait. */
void rx_launches_note_pass(rx_launches *self, uint64_t begin, uint64_t end);

/* Notes that the program is back: it waits, or polls in a loop. */
void rx_launches_note_return(rx_launches *self, uint64_t now);

/* How long calls that need no progress may go without it. */
uint64_t rx_pace_poll_interval(uint64_t since_last_message);

#endif
