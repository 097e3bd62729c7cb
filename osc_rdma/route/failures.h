/* Ranks that die while the job goes on, as it does under Open MPI's fault tolerance, and
 * connections that are lost with transfers that will never finish.
 *
 * A death breaks a window only once this rank has unfinished work with the dead one, or waits for
 * something that it may be holding up (window/wait.c). */
#ifndef RX_ROUTE_FAILURES_H
#define RX_ROUTE_FAILURES_H

/* Called before the first window. It does nothing in a job without fault tolerance. */
void rx_failures_watch(void);

/* Has the transfers on lost endpoints given up, whoever waits for them. It may run in a callback.
 */
void rx_failures_note_loss(void);

#endif
