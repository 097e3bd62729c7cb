/* Control messages: what the ranks of a window tell each other through the PML, apart from their
 * operations. They work in a broken window, and need no rank's state to be registered. Only windows
 * that use an RMA network, whose messages go through the PML, or that have more ranks than peer
 * slots have them. */
#ifndef RX_WINDOW_CONTROL_MESSAGE_H
#define RX_WINDOW_CONTROL_MESSAGE_H

#include "window/peer.h"

rx_status rx_control_messages_start(rx_window *win, ompi_communicator_t *comm);
void rx_control_messages_stop(rx_window *win);

/* Sets the alarm in the state of every other rank. Safe in callbacks. */
void rx_control_messages_alarm(rx_window *win);

/* A post of a rank that has no peer slot in the peer's state. Waits until it has left. */
rx_status rx_control_messages_post(rx_peer *peer);

/* Whether such a post has come from a rank. Each counts once. */
bool rx_control_messages_take_post(rx_window *win, int rank);

/* The last barrier, after which no alarm is raised. It also outlasts every message that is counted
 * in `unreceived`, since one that is left in the PML can upset the next communicator with the same
 * number. */
void rx_control_messages_meet(rx_window *win);

#endif
