/* Reading the busiest socket without asking the kernel first whether it is ready.
 *
 * The host's event loop polls all its descriptors and then reads, so each message takes two system
 * calls and waits for the loop to come round. While messages keep coming from one socket, a waiting
 * program runs its handler a few times in each pass of the loop instead. That happens in an event
 * of our own, so the handler runs where it always does, and never inside itself. */
#ifndef RX_HOST_HOT_SOCKET_H
#define RX_HOST_HOT_SOCKET_H

/* For each message, and only from the callback of a socket's event. */
void rx_hot_socket_note(void);

/* For each pass of the host's progress. */
void rx_hot_socket_tend(void);

/* For a send that leaves only with the next pass of the loop, which reading would hold up. */
void rx_hot_socket_rest(void);

/* When a window goes, since its sockets may go with it. */
void rx_hot_socket_cool(void);

/* When MPI ends. */
void rx_hot_socket_forget(void);

#endif
