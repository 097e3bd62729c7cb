/* Listening in on the PML: the program's messages, and those that Open MPI's collectives and our
 * set-up are made of. The listener may be called from Open MPI's progress. */
#ifndef RX_NET_PML_TAP_H
#define RX_NET_PML_TAP_H

#include "host/datatype.h"

typedef enum {
    RX_TAP_PROBED,   /* the message is still there */
    RX_TAP_RECEIVED, /* this is told after it, with its source and tag */
    RX_TAP_POSTED    /* this before, with what the call was given; or at each start */
} rx_tap_receive;

typedef struct {
    /* Before each send. */
    void (*sending)(ompi_communicator_t *comm, int rank, int tag);
    /* A synchronous send ends only once `rank` has begun to receive, which orders the two. This
     * tells of one that `has_ended`, or that may end at any time. */
    void (*synchronising)(ompi_communicator_t *comm, int rank, bool has_ended);
    /* For each receive or probe. For a posted receive it may return a count, which is lowered by
     * one when that completes. */
    _Atomic unsigned *(*receiving)(ompi_communicator_t *comm, int rank, int tag,
                                   rx_tap_receive how);
    /* Gives the address that the PML is to use for a buffer. */
    uint64_t (*locate)(rx_buffer buffer);
} rx_tap;

/* Only while no other thread is in MPI. */
void rx_tap_begin(const rx_tap *tap);
void rx_tap_end(void);

#endif
