/* A network that carries messages: the table behind the message route. It is chosen apart from the
 * one in net/rma.h, since the PML has no RDMA and btl/ofi by default no send.
 *
 * Messages arrive once, in any order. Any send may run progress, and with it any callback. */
#ifndef RX_NET_SEND_H
#define RX_NET_SEND_H

#include "core/op.h"
#include "core/threads/pending.h"
#include "progress/defer.h"
#include "progress/poll.h"
#include "progress/sources.h"

/* A message starts this far into its packet, behind an rx_outgoing. */
enum {
    RX_SEND_HEADROOM = 40
};

typedef struct rx_carrier rx_carrier;

/* The message lasts only for the call, which may come on any thread and must not wait. */
typedef void rx_receiver(const void *message, size_t length);

/* The way to one peer. It must outlive its unsent messages. */
typedef struct rx_connection {
    /* The caller sets these. */
    const rx_carrier *carrier;
    void *owner;    /* of its deferred work */
    rx_word *total; /* counts along with `unsent` */
    void (*fail)(const struct rx_connection *connection);
    int rank;
    uint32_t window;   /* the peer's id for it */
    bool is_near;      /* the peer is on this node */
    rx_permit *permit; /* of its deferred work */
    rx_pending unsent; /* messages and puts that still need this process to call progress */

    /* The carrier sets these. */
    void *transport, *endpoint;
    size_t send_limit;
    /* From least_put bytes on, a put is worth its extra message. A put beyond largest_put is cut
     * up, since other windows' messages cannot pass it. Both start with values that suit TCP. */
    uint32_t least_put, largest_put;
    rx_poller *progress; /* if an RMA network may have the same; or NULL */
} rx_connection;

/* Stands for one message or put that is counted as unsent. It is the address of the connection,
 * plus the half of its rx_pending that has the count. */
typedef struct rx_unsent rx_unsent;

RX_INLINE rx_unsent *rx_connection_count(rx_connection *connection)
{
    rx_count(connection->total, 1);
    return rx_pointer(rx_address(connection) + rx_pending_add(&connection->unsent));
}

RX_INLINE rx_connection *rx_connection_of(const rx_unsent *unsent)
{
    return rx_pointer(rx_address(unsent) & ~UINT64_C(1));
}

/* The front of a packet that is being sent. */
typedef struct {
    rx_connection *connection;
    rx_unsent *unsent;
    size_t length;
    void *request; /* the carrier's, while its network reads the packet between two tries */
} rx_outgoing;

_Static_assert(sizeof(rx_outgoing) <= RX_SEND_HEADROOM, "it fits in front of its message");

/* Zero until nothing more can come. Then the rank that is out of reach plus 1, or RX_ALL_UNREACHED.
 */
typedef _Atomic int rx_loss;

enum {
    RX_ALL_UNREACHED = -1
};

typedef struct {
    ompi_group_t *group; /* the caller's */
    void *port;          /* the carrier's */
    const rx_loss *loss; /* or NULL */
} rx_listener;

struct rx_carrier {
    const char *name;
    /* If set, no message may be under way once the window is freed. It would be left in the
     * communicator, or wait for a process that polls no more. */
    bool ends_with_window;

    /* Whether it is worth using for all other ranks of a group. Not collective. */
    bool (*reaches)(ompi_group_t *group);
    /* A network that rdmax drives by itself has a table of addresses, which ranks exchange and its
     * rx_rma needs too. Its messages between nodes need nothing of Open MPI, so the progress thread
     * serves them, and an `endpoint` is an entry of the address table. NULL for any other network.
     */
    struct rx_address_table *address_table;
    /* Gives the length of this process's address for the address table, and writes it unless given
     * NULL. */
    size_t (*address)(void *address);

    /* For each window. The receiver is the same every time. The communicator is NULL unless it
     * `ends_with_window`. */
    rx_status (*listen)(rx_listener *listener, ompi_communicator_t *comm, rx_receiver *receiver);
    void (*stop_listening)(rx_listener *listener); /* may be NULL */
    /* Fills in the carrier's fields, and may name another carrier. May run in a callback. */
    void (*connect)(rx_connection *connection, const rx_listener *listener);
    /* Returns false to be tried again. Otherwise it will call rx_connection_sent, and free the
     * packet. */
    bool (*send)(rx_outgoing *outgoing);
    /* Both are NULL if the carrier has no puts. can_put says whether a put would land before any
     * later message arrives. `put` works as `send` does, and drops the completion once the source
     * is free. */
    bool (*can_put)(const rx_connection *connection);
    bool (*put)(rx_unsent *unsent, uint64_t local, uint64_t remote, uint32_t bytes,
                rx_completion *completion);
};

RX_INLINE bool rx_connection_can_put(const rx_connection *connection)
{
    return connection->carrier->can_put && connection->carrier->can_put(connection);
}

/* Takes a packet, with `length` bytes after its headroom. Never waits. */
void rx_connection_send(rx_unsent *unsent, unsigned char *packet, size_t length);

/* Returns false to be tried again. Otherwise it drops a hold on the completion once the source is
 * free. */
bool rx_connection_put(rx_connection *connection, uint64_t local, uint64_t remote, uint32_t bytes,
                       rx_completion *completion);

/* For carriers: a message or put needs this process no more. The connection may then be gone. */
RX_INLINE void rx_connection_sent(rx_unsent *unsent, bool well)
{
    rx_connection *connection = rx_connection_of(unsent);
    rx_word *total = connection->total;
    if (RX_UNLIKELY(!well))
        connection->fail(connection);
    rx_pending_drop(&connection->unsent, rx_address(unsent) & 1);
    rx_count(total, -1);
}

RX_INLINE unsigned char *rx_outgoing_message(rx_outgoing *outgoing)
{
    return (unsigned char *)outgoing + RX_SEND_HEADROOM;
}

#endif
