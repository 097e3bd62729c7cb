/* What the checkers of a job tell each other: messages, several of which travel together.
 * Those from one process to another arrive in order. */
#ifndef RX_OBSERVE_CHECK_CHECK_MESSAGE_H
#define RX_OBSERVE_CHECK_CHECK_MESSAGE_H

#include "observe/check/state.h"

typedef enum {
    RX_CHECK_MESSAGE_SITE,
    RX_CHECK_MESSAGE_CLOCK,
    RX_CHECK_MESSAGE_ACCESS,
    RX_CHECK_MESSAGE_NOTE,
    RX_CHECK_MESSAGE_FINDING,
    RX_CHECK_MESSAGE_COUNTS,
    RX_CHECK_MESSAGE_KINDS
} rx_check_message_kind;

enum {
    RX_LONGEST_CHECK_MESSAGE = 3072 /* besides a clock */
};

/* The message is aligned, and lasts only for the call. Must not wait. */
typedef void rx_check_message_reader(int source, const void *payload, size_t length);

/* Collective on MPI_COMM_WORLD, and called without the mutex. */
void rx_check_message_start(rx_check_message_reader *const readers[RX_CHECK_MESSAGE_KINDS]);
void rx_check_message_stop(void);

/* A message in two parts. One to this process is read at once. */
void rx_check_message_write(int process, rx_check_message_kind kind, const void *head,
                            size_t head_length, const void *rest, size_t rest_length);

/* Whether so much awaits its readers that no more should be written. */
bool rx_check_message_is_congested(void);

/* The next shipment takes all that was written to a process, and does not wait for more. */
void rx_check_message_hurry(int process);

/* Sends what is due, and never waits. Called without the mutex. */
void rx_check_message_ship(void);

/* Waits until the readers have all the accesses that we have written. Called without the mutex. */
void rx_check_message_drain(void);

#endif
