/* Following the order that messages and collectives make.
 *
 * Ahead of each message goes its sender's clock, on the same communicator, which keeps the two in
 * order. A receive is paired with the first clock that has its source and tag, just as it is with
 * the message. Where that cannot be told, every clock counts as soon as it has come. */
#ifndef RX_OBSERVE_CHECK_MESSAGES_H
#define RX_OBSERVE_CHECK_MESSAGES_H

/* All of these are called without the mutex. */
void rx_messages_start(void);
void rx_messages_stop(void);

/* Takes in the clocks of the receives that may have ended. */
void rx_messages_catch_up(void);

/* The same, and then judges the loads and stores that were made before. */
void rx_messages_judge_loads(void);

#endif
