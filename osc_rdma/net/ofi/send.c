#include "net/ofi/send.h"

#include <stdlib.h>

#include "core/wire/packet.h"
#include "net/ofi/peers.h"

/* A few posted receives are enough, since the provider buffers a message that finds none. */
enum {
    SEND_LIMIT = 127 * 1024, /* up to 128 KiB, ofi_rxm needs no rendezvous */
    RECEIVES = 8,
    /* From this size on ofi_rxm cuts a batch into several messages, so a put pays sooner than
     * elsewhere. */
    RXM_EAGER_BYTES = 16 * 1024 - 128,
    /* Over TCP, a longer write is paced at a third of the speed if the kernel uses BBR. */
    LARGEST_PUT = 256 * 1024
};

typedef struct receive {
    rx_ofi_operation super;
    struct receive *next_idle;
    _Alignas(RX_CACHE_LINE) unsigned char message[SEND_LIMIT];
} receive;

/* Under the lock. */
static struct {
    rx_receiver *receiver;
    receive *all, *idle;
    rx_ofi_memory memory;
} inbox;

static ssize_t post_idle(void)
{
    ssize_t code = 0;
    while (inbox.idle && !(code = fi_recv(rx_ofi.port.endpoint, inbox.idle->message, SEND_LIMIT,
                                          inbox.memory.descriptor, FI_ADDR_UNSPEC, inbox.idle)))
        inbox.idle = inbox.idle->next_idle;
    return code;
}

void rx_ofi_replenish(void)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    if (post_idle())
        rx_sign_set(&rx_signs.backlog);
}

/* A failed receive does not tell who sent the message. It is ignored here, and its sender gets the
 * error. */
static void on_receive(rx_ofi_operation *operation, size_t length, const char *failure)
{
    RX_ASSERT(length <= SEND_LIMIT);
    receive *self = (receive *)operation;
    if (!failure && inbox.receiver)
        inbox.receiver(self->message, length);
    self->next_idle = inbox.idle;
    inbox.idle = self;
    rx_ofi_replenish();
}

int rx_ofi_start_receiving(void)
{
    size_t bytes = RECEIVES * sizeof *inbox.all;
    if (!(inbox.all = aligned_alloc(RX_CACHE_LINE, bytes)))
        return -FI_ENOMEM;
    for (receive *each = inbox.all; each < inbox.all + RECEIVES; each++) {
        each->super.complete = on_receive;
        each->next_idle = inbox.idle;
        inbox.idle = each;
    }
    int code = rx_ofi_register(&rx_ofi.port, inbox.all, bytes, FI_RECV, &inbox.memory);
    return code ? code : (int)post_idle();
}

void rx_ofi_stop_receiving(void)
{
    rx_ofi_deregister(&inbox.memory);
}

void rx_ofi_forget_receives(void)
{
    free(inbox.all);
    inbox.all = inbox.idle = NULL;
    inbox.receiver = NULL;
}

rx_status rx_ofi_listen(rx_listener *listener, ompi_communicator_t *comm, rx_receiver *receiver)
{
    (void)listener;
    (void)comm;
    rx_network_enter(&rx_ofi.lock);
    inbox.receiver = receiver;
    rx_network_leave(&rx_ofi.lock);
    return RX_OK;
}

void rx_ofi_connect(rx_connection *connection, const rx_listener *listener)
{
    connection->endpoint = rx_ofi_peer_of(listener->group, connection->rank);
    connection->send_limit = rx_min(SEND_LIMIT, rx_ofi.port.info->ep_attr->max_msg_size);
    connection->largest_put = rx_min(LARGEST_PUT, rx_ofi.port.info->ep_attr->max_msg_size);
    if (rx_ofi.port.info->ep_attr->protocol == FI_PROTO_RXM)
        connection->least_put = RXM_EAGER_BYTES;
    connection->progress = rx_ofi_progress;
}

typedef struct {
    rx_ofi_operation super;
    rx_outgoing *outgoing;
    rx_ofi_memory memory;
} sending;

static void finish(rx_outgoing *outgoing, const char *failure)
{
    rx_unsent *unsent = outgoing->unsent;
    if (failure && outgoing->connection->endpoint)
        rx_ofi_complain(outgoing->connection->endpoint, failure);
    rx_packet_free(outgoing);
    rx_connection_sent(unsent, !failure);
}

static void on_sent(rx_ofi_operation *operation, size_t length, const char *failure)
{
    (void)length;
    sending *self = (sending *)operation;
    rx_ofi_deregister(&self->memory);
    finish(self->outgoing, failure);
    free(self);
}

/* Where the provider needs local memory registered, it copies a short message instead. A long one
 * is registered for its send, which the provider's cache makes cheap. */
static ssize_t post_send(sending *self, const rx_ofi_peer *peer)
{
    RX_ASSERT(peer->is_entered && self->outgoing->length <= SEND_LIMIT);
    rx_ofi_port *port = &rx_ofi.port;
    struct iovec part = {rx_outgoing_message(self->outgoing), self->outgoing->length};
    bool injects =
        rx_ofi_port_registers_local(port) && part.iov_len <= port->info->tx_attr->inject_size;
    ssize_t code =
        injects ? 0 : rx_ofi_register(port, part.iov_base, part.iov_len, FI_SEND, &self->memory);
    struct fi_msg message = {&part, &self->memory.descriptor, 1, peer->address, self, 0};
    if (!code)
        code = fi_sendmsg(port->endpoint, &message, FI_COMPLETION | (injects ? FI_INJECT : 0));
    if (code)
        rx_ofi_deregister(&self->memory);
    return code;
}

bool rx_ofi_send(rx_outgoing *outgoing)
{
    sending *self = malloc(sizeof *self);
    if (!self)
        return false;
    *self = (sending){.super.complete = on_sent, .outgoing = outgoing};
    rx_ofi_peer *peer = outgoing->connection->endpoint;
    rx_network_enter(&rx_ofi.lock);
    ssize_t code = rx_ofi_reach(peer) ? post_send(self, peer) : -FI_EHOSTUNREACH;
    if (code && code != -FI_EAGAIN)
        finish(outgoing, rx_fabric.fi_strerror((int)-code));
    rx_network_leave(&rx_ofi.lock);
    if (code)
        free(self);
    return code != -FI_EAGAIN;
}
