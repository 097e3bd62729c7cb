#include "net/tcp/tcp.h"

#include <errno.h>

#include "core/threads/biased.h"
#include "host/log.h"
#include "net/btl/send.h"
#include "net/startup.h"
#include "net/tcp/handshake.h"
#include "progress/sources.h"

enum {
    EPOLL_LOOK = 4 /* the looks between read only the latest link, while that is the one in use */
};

static struct {
    rx_startup startup;
    _Atomic bool is_allowed;
    rx_word send_limit; /* btl/tcp's, so that any message can go by that instead */
    rx_tcp_address address_record;
    _Atomic bool is_served; /* by some thread, which alone touches the rest */
    unsigned looks;
    uint64_t last_look;
} tcp;

void rx_tcp_configure(bool is_allowed)
{
    tcp.is_allowed = is_allowed;
}

/* In a tight loop of polls, most read only the link that was used last. A poll that comes after a
 * gap, or from the thread, has to see every link. */
static int serve_sockets(void)
{
    uint64_t now = rx_signs.pass_time;
    bool stands_alone = now - tcp.last_look >= RX_WAIT_GAP || rx_on_progress_thread();
    tcp.last_look = now;
    tcp.looks = stands_alone ? 0 : tcp.looks + 1;
    int events;
    if (tcp.looks % EPOLL_LOOK && rx_tcp_read_latest(&events))
        return events;
    rx_tcp_drop_idlers();
    rx_tcp_announce_losses();
    return rx_sockets_serve();
}

/* A send by the BTL may run progress, so this function can be entered recursively, even without
 * threads. */
static int look(void)
{
    if (tcp.is_served || (rx_threaded && atomic_exchange(&tcp.is_served, true)))
        return RX_SOURCE_IS_TAKEN;
    atomic_store_explicit(&tcp.is_served, true, memory_order_relaxed);
    int events = serve_sockets();
    atomic_store_explicit(&tcp.is_served, false, memory_order_release);
    return events;
}

static bool start(void)
{
    int set = rx_sockets_start();
    if (set >= 0 && rx_tcp_listen(&tcp.address_record)) {
        rx_sources_add((rx_source){set, look, NULL});
        return true;
    }
    rx_say("cannot listen for TCP connections of its own (%s), so btl/tcp carries all operations "
           "between nodes, and they wait until their target calls MPI. It needs an IPv4 address, "
           "a port of btl_tcp_port_range_v4 for each rank, and a few descriptors (ulimit -n).",
           strerror(errno));
    rx_tcp_stop_listening();
    rx_sockets_stop();
    return false;
}

static bool reaches(ompi_group_t *group)
{
    size_t send_limit = tcp.is_allowed ? rx_btl_tcp_limit(group) : 0;
    if (!send_limit)
        return false;
    atomic_compare_exchange_strong(&tcp.send_limit, &(uint64_t){0}, send_limit);
    return rx_startup_try(&tcp.startup, start);
}

static size_t write_address_record(void *address_record)
{
    const size_t start = offsetof(rx_tcp_address, places);
    return rx_doorbell_write_address(address_record, (const char *)&tcp.address_record + start,
                                     sizeof tcp.address_record - start);
}

static rx_status start_listening(rx_listener *listener, ompi_communicator_t *comm,
                                 rx_receiver *receiver)
{
    rx_tcp_deliver_to(receiver);
    rx_status status = rx_btl_carrier.listen(listener, comm, receiver);
    return status ? status : rx_address_table_watch(&rx_tcp_addresses, listener);
}

static void stop_listening(rx_listener *listener)
{
    rx_address_table_unwatch(&rx_tcp_addresses, listener);
}

static void connect_peer(rx_connection *connection, const rx_listener *listener)
{
    if (connection->is_near) {
        connection->carrier = &rx_btl_carrier;
        rx_btl_carrier.connect(connection, listener);
        return;
    }
    connection->transport = listener->group;
    connection->endpoint =
        rx_address_table_entry(&rx_tcp_addresses, rx_number_of(listener->group, connection->rank));
    connection->send_limit = tcp.send_limit;
}

static bool is_open(const rx_connection *connection)
{
    const rx_tcp_link *link = connection->endpoint;
    return link && link->state == RX_TCP_OPEN;
}

static bool send_message(rx_outgoing *outgoing)
{
    const rx_connection *connection = outgoing->connection;
    rx_tcp_link *link = connection->endpoint;
    if (is_open(connection))
        return rx_tcp_link_write(link, (rx_frame){RX_FRAME_MESSAGE, (uint32_t)outgoing->length, 0},
                                 rx_outgoing_message(outgoing),
                                 (rx_tcp_holds){outgoing->unsent, NULL, outgoing});
    if ((link && rx_tcp_call(link)) || rx_on_progress_thread())
        return false;
    return rx_btl_send_in_group(outgoing, connection->transport);
}

static bool put(rx_unsent *unsent, uint64_t local, uint64_t remote, uint32_t bytes,
                rx_completion *completion)
{
    return rx_tcp_link_write(rx_connection_of(unsent)->endpoint,
                             (rx_frame){RX_FRAME_PUT, bytes, remote}, rx_pointer(local),
                             (rx_tcp_holds){unsent, completion, NULL});
}

void rx_tcp_forget(void)
{
    if (rx_startup_reset(&tcp.startup)) {
        rx_tcp_stop_listening();
        rx_tcp_links_close();
        rx_sockets_stop();
    }
    tcp.send_limit = 0;
}

const rx_carrier rx_tcp_carrier = {
    .name = "tcp",
    .reaches = reaches,
    .address_table = &rx_tcp_addresses,
    .address = write_address_record,
    .listen = start_listening,
    .stop_listening = stop_listening,
    .connect = connect_peer,
    .send = send_message,
    .can_put = is_open,
    .put = put,
};
