#include "net/send.h"

#include "core/wire/packet.h"
#include "host/log.h"

static rx_work_state try_to_send(void *argument)
{
    rx_outgoing *self = argument;
    rx_defer_bar_blocking_work(1);
    bool sent = self->connection->carrier->send(self);
    rx_defer_bar_blocking_work(-1);
    if (sent)
        return RX_WORK_DONE;
    rx_sign_set(&rx_signs.backlog);
    return RX_WORK_IDLE;
}

/* A packet that the network still reads cannot be freed. */
static void discard(void *argument)
{
    rx_outgoing *self = argument;
    rx_connection_sent(self->unsent, false);
    if (!self->request)
        rx_packet_free(self);
}

void rx_connection_send(rx_unsent *unsent, unsigned char *packet, size_t length)
{
    rx_connection *connection = rx_connection_of(unsent);
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    RX_ASSERT(length <= connection->send_limit);
    RX_TRACE_NETWORK(connection->carrier->name, "message of %zu bytes to rank %d", length,
                     connection->rank);
    rx_outgoing *self = (rx_outgoing *)packet;
    *self = (rx_outgoing){connection, unsent, length, NULL};
    if (try_to_send(self) != RX_WORK_DONE &&
        rx_defer_with(connection->permit, connection->owner, try_to_send, self, discard))
        discard(self);
}

bool rx_connection_put(rx_connection *connection, uint64_t local, uint64_t remote, uint32_t bytes,
                       rx_completion *completion)
{
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    RX_ASSERT(connection->carrier->put && bytes);
    rx_unsent *unsent = rx_connection_count(connection);
    bool posted = connection->carrier->put(unsent, local, remote, bytes, completion);
    RX_TRACE_NETWORK(connection->carrier->name, "put of %u bytes to rank %d%s", bytes,
                     connection->rank, posted ? "" : " must wait");
    if (!posted)
        rx_connection_sent(unsent, true);
    return posted;
}
