/* What the checkers of a job tell each other: letters, gathered into messages.
 * Those from one process to another arrive in order. */
#ifndef RX_OBSERVE_CHECK_MAIL_H
#define RX_OBSERVE_CHECK_MAIL_H

#include "observe/check/state.h"

typedef enum {
    RX_MAIL_SITE,
    RX_MAIL_MOMENT,
    RX_MAIL_ACCESS,
    RX_MAIL_NOTE,
    RX_MAIL_FINDING,
    RX_MAIL_COUNTS,
    RX_MAIL_KINDS
} rx_mail_kind;

enum {
    RX_LONGEST_LETTER = 3072 /* besides a clock */
};

/* The letter is aligned, and lasts only for the call. Must not wait. */
typedef void rx_mail_reader(int source, const void *letter, size_t length);

/* Outside, and collective on MPI_COMM_WORLD. */
void rx_mail_start(rx_mail_reader *const readers[RX_MAIL_KINDS]);
void rx_mail_stop(void);

/* A letter in two parts. One to this process is read at once. */
void rx_mail_write(int process, rx_mail_kind kind, const void *head, size_t head_length,
                   const void *rest, size_t rest_length);

/* Whether so much awaits its readers that no more should be written. */
bool rx_mail_is_congested(void);

/* The next shipment takes all that was written to a process, and does not wait for more. */
void rx_mail_hurry(int process);

/* Outside. Sends what is due. Never waits. */
void rx_mail_ship(void);

/* Outside. Waits until the readers have all the accesses that we have written. */
void rx_mail_drain(void);

#endif
