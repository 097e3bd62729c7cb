/* Listening to the PML: one posted receive for each communicator and tag, whatever the number of
 * windows. Idle ports cost the host's progress nothing each. */
#ifndef RX_HOST_PORT_H
#define RX_HOST_PORT_H

#include "host/btl.h"
#include "host/comm.h"

typedef struct rx_port rx_port;

/* All who open a tag give the same capacity and receiver. NULL with no memory. */
rx_port *rx_port_open(ompi_communicator_t *comm, rx_tag tag, size_t capacity,
                      rx_receiver *receiver);

/* Accepts NULL. */
void rx_port_close(rx_port *port);

/* Whether the PML has failed it, so that nothing more will come. Accepts NULL. */
bool rx_port_has_failed(const rx_port *port);

#endif
