/* Sends that nobody waits for. All of these are called without the checker's mutex. */
#ifndef RX_OBSERVE_CHECK_SENDS_H
#define RX_OBSERVE_CHECK_SENDS_H

#include "net/pml/pml.h"
#include "observe/check/state.h"

typedef struct rx_sent {
    struct rx_sent *next;
    ompi_request_t *request;
    int rank;
    bool matched; /* it stays under way until its receiver has it */
    size_t length;
    _Alignas(uint64_t) unsigned char bytes[];
} rx_sent;

/* Takes over the message, which is from rx_check_allocate. */
void rx_sends_add(ompi_communicator_t *comm, rx_tag tag, rx_sent *message);

/* Frees those that are done, now or in a later call, and returns the bytes of the matched ones that
 * are left. */
size_t rx_sends_reap(void);

/* Gives up all sends, when MPI ends. One that is not done keeps its memory. */
void rx_sends_abandon(void);

#endif
