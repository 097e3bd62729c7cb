#include "net/pml/send.h"

#include "core/wire/packet.h"
#include "net/pml/port.h"

enum {
    SEND_LIMIT = 32 * 1024
};

static bool reaches(ompi_group_t *group)
{
    (void)group;
    return true;
}

static rx_status start_listening(rx_listener *listener, ompi_communicator_t *comm,
                                 rx_receiver *receiver)
{
    listener->port = rx_port_open(comm, RX_TAG_MESSAGE, SEND_LIMIT, receiver);
    if (!listener->port)
        return RX_ERR_MEMORY;
    listener->loss = rx_port_loss(listener->port);
    return RX_OK;
}

static void stop_listening(rx_listener *listener)
{
    rx_port_close(listener->port);
}

static void connect_peer(rx_connection *connection, const rx_listener *listener)
{
    connection->transport = rx_port_communicator(listener->port);
    connection->send_limit = SEND_LIMIT;
}

static bool send_message(rx_outgoing *outgoing)
{
    rx_connection *connection = outgoing->connection;
    if (!outgoing->request)
        outgoing->request = rx_pml_send(connection->transport, connection->rank, RX_TAG_MESSAGE,
                                        rx_outgoing_message(outgoing), outgoing->length);
    if (outgoing->request && !rx_pml_is_done(outgoing->request))
        return false;
    rx_connection_sent(outgoing->unsent, outgoing->request && !rx_pml_finish(outgoing->request));
    rx_packet_free(outgoing);
    return true;
}

const rx_carrier rx_pml_carrier = {
    .name = "pml",
    .ends_with_window = true,
    .reaches = reaches,
    .listen = start_listening,
    .stop_listening = stop_listening,
    .connect = connect_peer,
    .send = send_message,
};
