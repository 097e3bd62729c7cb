/* Listening to the PML: one posted receive for each communicator and tag, whatever the number of
 * windows. Idle ports cost Open MPI's progress nothing each. */
#ifndef RX_NET_PML_PORT_H
#define RX_NET_PML_PORT_H

#include "net/pml/pml.h"
#include "net/send.h"

typedef struct rx_port rx_port;

/* All who open a tag give the same capacity and receiver. NULL with no memory. */
rx_port *rx_port_open(ompi_communicator_t *comm, rx_tag tag, size_t capacity,
                      rx_receiver *receiver);

/* Accepts NULL. */
void rx_port_close(rx_port *port);

/* Set once the PML has failed the port. */
const rx_loss *rx_port_loss(const rx_port *port);

ompi_communicator_t *rx_port_communicator(const rx_port *port);

#endif
