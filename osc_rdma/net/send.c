#include "net/send.h"

#include "core/defer.h"
#include "core/packet.h"

static void count_unsent(rx_connection *connection)
{
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    rx_count(&connection->unsent, 1);
    rx_count(connection->total, 1);
}

static rx_work_state try_to_send(void *argument)
{
    rx_outgoing *self = argument;
    if (self->connection->carrier->send(self))
        return RX_WORK_DONE;
    rx_thread_note(&rx_thread_signs.backlog);
    return RX_WORK_IDLE;
}

/* A packet that the network still reads cannot be freed. */
static void discard(void *argument)
{
    rx_outgoing *self = argument;
    rx_connection_sent(self->connection, false);
    if (!self->request)
        rx_packet_free(self);
}

void rx_connection_send(rx_connection *connection, unsigned char *packet, size_t length)
{
    RX_ASSERT(length <= connection->send_limit);
    rx_outgoing *self = (rx_outgoing *)packet;
    *self = (rx_outgoing){connection, length, NULL};
    count_unsent(connection);
    if (try_to_send(self) != RX_WORK_DONE &&
        rx_defer(connection->owner, try_to_send, self, discard))
        discard(self);
}

bool rx_connection_put(rx_connection *connection, uint64_t local, uint64_t remote, uint64_t bytes,
                       rx_completion *completion)
{
    RX_ASSERT(bytes <= connection->put_limit);
    count_unsent(connection);
    bool posted = connection->carrier->put(connection, local, remote, bytes, completion);
    if (!posted)
        rx_connection_sent(connection, true);
    return posted;
}
