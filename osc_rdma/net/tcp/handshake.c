#include "net/tcp/handshake.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/finalize.h"
#include "host/log.h"

enum {
    MOST_CALLERS = 64, /* that have yet to prove the secret; one more displaces the oldest */
    ROUNDS = 3,        /* through a peer's addresses, since our own call can be displaced */
    SYN_RETRIES = 1    /* which gives up on a silent address after 3 s */
};

#define HELLO_NANOSECONDS UINT64_C(5000000000)
#define WAIT_NANOSECONDS UINT64_C(2000000000) /* of a message, before it goes by the BTL */

typedef struct {
    uint64_t secret[2], number;
} hello;

typedef enum {
    ACCEPTED = 1,
    YIELD,
    NO_ROOM
} verdict;

typedef struct {
    uint64_t proof, verdict;
} answer;

typedef struct {
    rx_socket socket;
    uint64_t since;
} caller;

static struct {
    rx_tcp_address address_record;
    rx_socket listeners[RX_MOST_INTERFACES];
    caller callers[MOST_CALLERS];
    unsigned waiting; /* at least as many as there are callers */
} own;

static void complain(const rx_tcp_link *link, const char *cause)
{
    static _Atomic bool said;
    char whom[32] = "further processes";
    if (link)
        (void)snprintf(whom, sizeof whom, "process %u", (unsigned)link->super.number);
    if (!rx_ompi_is_closing() && !atomic_exchange(&said, true))
        rx_say("has no TCP connection of its own to %s (%s), so btl/tcp carries those operations, "
               "and they wait until their target calls MPI. Check the firewall, and the limit on "
               "open files (ulimit -n).",
               whom, cause);
}

/* Replaces BBR, before the socket connects or listens. BBR takes the pauses between operations for
 * the link's limit, and then paces large ones at a third of its speed. Reno is the only other that
 * every user may choose. */
static void avoid_pacing(int descriptor)
{
    char name[16] = "";
    getsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, name, &(socklen_t){sizeof name - 1});
    if (!strncmp(name, "bbr", strlen("bbr")))
        setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
}

static rx_socket_handler on_own_call;

static bool dial(rx_tcp_link *link, const rx_ip_path *path)
{
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    avoid_pacing(descriptor);
    setsockopt(descriptor, IPPROTO_TCP, TCP_SYNCNT, &(int){SYN_RETRIES}, sizeof(int));
    if (rx_sockets_can_spare(descriptor) &&
        (!connect(descriptor, (const struct sockaddr *)&path->address, sizeof path->address) ||
         errno == EINPROGRESS))
        return rx_socket_open(&link->socket, descriptor, EPOLLOUT, on_own_call);
    close(descriptor);
    return false;
}

/* Dials the peer's next address. `error` is that of the last attempt. This and the next two are
 * called under the mutex. */
static void try_next(rx_tcp_link *link, const rx_tcp_address *theirs, int error)
{
    RX_ASSERT(rx_mutex_is_held(&link->mutex) && link->state != RX_TCP_OPEN);
    rx_socket_close(&link->socket);
    rx_ip_path paths[RX_MOST_INTERFACES];
    unsigned count = theirs ? rx_ip_paths(&theirs->places, paths) : 0;
    link->state = RX_TCP_CONNECTING;
    for (; count && link->attempts < ROUNDS * count; error = errno) {
        if (dial(link, &paths[link->attempts++ % count]))
            return;
    }
    link->state = RX_TCP_FAILED;
    complain(link, strerror(error));
}

static void say_hello(rx_tcp_link *link, const rx_tcp_address *theirs)
{
    RX_ASSERT(rx_mutex_is_held(&link->mutex) && link->state == RX_TCP_CONNECTING);
    hello ours = {{theirs->secret[0], theirs->secret[1]}, rx_own_number()};
    if (send(link->socket.descriptor, &ours, sizeof ours, MSG_NOSIGNAL) == sizeof ours) {
        link->state = RX_TCP_PROVING;
        rx_socket_await(&link->socket, EPOLLIN, on_own_call);
    } else if (errno != EAGAIN) {
        try_next(link, theirs, errno);
    }
}

static void read_answer(rx_tcp_link *link, const rx_tcp_address *theirs)
{
    RX_ASSERT(rx_mutex_is_held(&link->mutex) && link->state == RX_TCP_PROVING);
    answer got;
    ssize_t length = recv(link->socket.descriptor, &got, sizeof got, 0);
    if (length < 0 && errno == EAGAIN)
        return;
    if (length != sizeof got || got.proof != theirs->proof) {
        try_next(link, theirs, ECONNREFUSED);
    } else if (got.verdict == ACCEPTED) {
        rx_tcp_link_open(link);
    } else if (got.verdict == YIELD) {
        rx_socket_close(&link->socket);
        link->state = RX_TCP_YIELDING;
    } else {
        try_next(link, NULL, EMFILE);
    }
}

static bool on_own_call(rx_socket *socket, uint32_t events)
{
    (void)events;
    rx_tcp_link *link = rx_tcp_link_of(socket);
    rx_tcp_address *theirs = rx_address_table_address(&rx_tcp_addresses, link->super.number);
    rx_mutex_enter(&link->mutex);
    if (theirs && link->state == RX_TCP_CONNECTING)
        say_hello(link, theirs);
    else if (theirs && link->state == RX_TCP_PROVING)
        read_answer(link, theirs);
    rx_mutex_leave(&link->mutex);
    free(theirs);
    return true;
}

bool rx_tcp_call(rx_tcp_link *link)
{
    bool is_unused = link->state == RX_TCP_UNUSED;
    rx_tcp_address *theirs =
        is_unused ? rx_address_table_address(&rx_tcp_addresses, link->super.number) : NULL;
    uint64_t now = rx_nanoseconds();
    rx_mutex_enter(&link->mutex);
    if (is_unused && link->state == RX_TCP_UNUSED) {
        link->attempts = 0;
        link->since = now;
        try_next(link, theirs, ENOMEM);
    }
    bool worth_it = link->state != RX_TCP_FAILED && now < link->since + WAIT_NANOSECONDS;
    rx_mutex_leave(&link->mutex);
    free(theirs);
    return worth_it;
}

/* Under the link's mutex. */
static verdict judge(const rx_tcp_link *link, int descriptor)
{
    RX_ASSERT(rx_mutex_is_held(&link->mutex));
    if (link->state == RX_TCP_OPEN ||
        (link->state == RX_TCP_PROVING && rx_own_number() < link->super.number))
        return YIELD;
    return rx_sockets_can_spare(descriptor) ? ACCEPTED : NO_ROOM;
}

static void take_call(rx_tcp_link *link, rx_socket *socket)
{
    rx_mutex_enter(&link->mutex);
    answer ours = {own.address_record.proof, judge(link, socket->descriptor)};
    if (send(socket->descriptor, &ours, sizeof ours, MSG_NOSIGNAL) == sizeof ours &&
        ours.verdict == ACCEPTED) {
        rx_socket_close(&link->socket);
        link->state = RX_TCP_FAILED;
        if (rx_socket_open(&link->socket, rx_socket_detach(socket), EPOLLIN, on_own_call))
            rx_tcp_link_open(link);
    }
    rx_mutex_leave(&link->mutex);
}

/* A real hello comes in one piece, so a caller that sends only part of one is refused. */
static bool on_hello(rx_socket *socket, uint32_t events)
{
    (void)events;
    hello got;
    ssize_t length = recv(socket->descriptor, &got, sizeof got, 0);
    if (length < 0 && errno == EAGAIN)
        return false;
    bool is_proven = length == sizeof got && !((got.secret[0] ^ own.address_record.secret[0]) |
                                               (got.secret[1] ^ own.address_record.secret[1]));
    rx_entry *entry = is_proven ? rx_address_table_entry(&rx_tcp_addresses, got.number) : NULL;
    if (entry)
        take_call((rx_tcp_link *)entry, socket);
    rx_socket_close(socket);
    return entry;
}

static caller *make_room(void)
{
    caller *oldest = own.callers;
    for (caller *each = own.callers; each < own.callers + MOST_CALLERS; each++) {
        if (!each->socket.on_event)
            return each;
        oldest = each->since < oldest->since ? each : oldest;
    }
    rx_socket_close(&oldest->socket);
    return oldest;
}

static void drop_callers(uint64_t before)
{
    own.waiting = 0;
    for (caller *each = own.callers; each < own.callers + MOST_CALLERS; each++) {
        if (each->since < before)
            rx_socket_close(&each->socket);
        own.waiting += each->socket.on_event != NULL;
    }
}

void rx_tcp_drop_idlers(void)
{
    if (own.waiting)
        drop_callers(rx_max(rx_nanoseconds(), HELLO_NANOSECONDS) - HELLO_NANOSECONDS);
}

/* If no descriptor is left to accept a call, the listener would stay readable for ever. It is
 * closed then, and its callers fall back to the BTL. */
static bool on_call(rx_socket *listener, uint32_t events)
{
    (void)events;
    int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE)) {
        complain(NULL, strerror(errno));
        rx_socket_close(listener);
    }
    if (descriptor < 0)
        return false;
    if (!rx_sockets_can_spare(descriptor))
        drop_callers(UINT64_MAX);
    caller *added = make_room();
    added->since = rx_nanoseconds();
    own.waiting++;
    return rx_socket_open(&added->socket, descriptor, EPOLLIN, on_hello) &&
           on_hello(&added->socket, EPOLLIN);
}

bool rx_tcp_listen(rx_tcp_address *address_record)
{
    if (getrandom(address_record->secret, sizeof address_record->secret, 0) < 0 ||
        getrandom(&address_record->proof, sizeof address_record->proof, 0) < 0)
        return false;
    int descriptors[RX_MOST_INTERFACES];
    int count = rx_ip_bind(SOCK_STREAM, descriptors, &address_record->places), listening = 0;
    own.address_record = *address_record;
    for (int i = 0; i < count; i++) {
        avoid_pacing(descriptors[i]);
        bool listens = !listen(descriptors[i], SOMAXCONN) && rx_sockets_can_spare(descriptors[i]);
        listening += rx_socket_open(&own.listeners[i], descriptors[i], EPOLLIN, on_call) && listens;
    }
    return count && listening == count;
}

void rx_tcp_stop_listening(void)
{
    for (int i = 0; i < RX_MOST_INTERFACES; i++)
        rx_socket_close(&own.listeners[i]);
    drop_callers(UINT64_MAX);
}
