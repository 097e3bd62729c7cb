/* Notes: the clock and a few flags, which go with fences, posts and completes. Those of one kind
 * from one process are taken in order. All functions but the reader are called without the
 * mutex. */
#ifndef RX_OBSERVE_CHECK_NOTES_H
#define RX_OBSERVE_CHECK_NOTES_H

#include "observe/check/window.h"

typedef enum {
    RX_NOTE_MEETING,
    RX_NOTE_POST,
    RX_NOTE_COMPLETE
} rx_note_kind;

typedef struct {
    uint64_t flags, count;
    rx_site site;
    rx_time time; /* its sender's own */
} rx_note;

void rx_note_send(const rx_checked *window, int rank, rx_note_kind kind, rx_note note);

/* Waits for the next, and takes in its clock. `*was_known` says whether its sender's time was known
 * to us before. In a window that breaks it gives zeros. */
rx_note rx_note_take(const rx_checked *window, int rank, rx_note_kind kind, bool *was_known);

/* Collective on the window, or on MPI_COMM_WORLD if that is NULL. All end up with the clocks of
 * all, and with the flags that any has set. No other barrier carries the clocks. */
uint64_t rx_notes_meet(const rx_checked *window, uint64_t flags);

rx_check_message_reader rx_note_read;
void rx_notes_forget(void);

#endif
