#include "net/tcp/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "core/wire/packet.h"
#include "host/failures.h"
#include "host/log.h"
#include "progress/sources.h"

enum {
    READS_AT_ONCE = 16, /* before other links get their turn */
    /* A loss is announced only after this time. As a rule a lost peer has died, and the launcher is
     * about to end the job; errors of all the other ranks would only bury the cause. It may
     * take two seconds over that. */
    GRACE_SECONDS = 5
};

typedef struct rx_tcp_piece {
    struct rx_tcp_piece *next;
    rx_frame frame;
    struct iovec left[2]; /* of the header, and of the data */
    rx_tcp_holds holds;
    bool has_failed;
} piece;

rx_address_table rx_tcp_addresses = {.entry_bytes = sizeof(rx_tcp_link)};

static rx_receiver *_Atomic receive;
static rx_tcp_link *_Atomic latest;
static rx_word blocked; /* links with a queue */
static rx_tcp_link *lost;

void rx_tcp_deliver_to(rx_receiver *receiver)
{
    receive = receiver;
}

static void note_use(rx_tcp_link *self)
{
    if (latest != self)
        atomic_store_explicit(&latest, self, memory_order_release);
    rx_sign_set(&rx_signs.traffic);
}

/* Outside the mutex, since it runs callbacks. */
static void finish(piece *list)
{
    for (piece *each = list, *next; each; each = next) {
        next = each->next;
        rx_packet_free(each->holds.packet);
        rx_completion_drop(each->holds.completion, each->has_failed ? RX_ERR_TRANSPORT : RX_OK);
        rx_connection_sent(each->holds.unsent, !each->has_failed);
        free(each);
    }
}

static size_t skip(struct iovec *part, size_t bytes)
{
    size_t skipped = rx_min(part->iov_len, bytes);
    *part = (struct iovec){(char *)part->iov_base + skipped, part->iov_len - skipped};
    return bytes - skipped;
}

/* Under the mutex. Returns whether the piece is finished, well or not. After a failure, as at a bad
 * address, the socket is shut, since nothing may follow a frame that has broken off. Reading will
 * tell whether the peer is lost or has only ended. */
static bool write_piece(const rx_tcp_link *self, piece *one)
{
    RX_ASSERT(rx_mutex_is_held(&self->mutex) && self->state == RX_TCP_OPEN);
    ssize_t sent = sendmsg(self->socket.descriptor,
                           &(struct msghdr){.msg_iov = one->left, .msg_iovlen = 2}, MSG_NOSIGNAL);
    one->has_failed = sent < 0 && errno != EAGAIN;
    if (one->has_failed)
        shutdown(self->socket.descriptor, SHUT_WR);
    if (sent < 0)
        return one->has_failed;
    skip(&one->left[1], skip(&one->left[0], (size_t)sent));
    return !one->left[0].iov_len && !one->left[1].iov_len;
}

static rx_socket_handler on_event;

bool rx_tcp_link_write(rx_tcp_link *self, rx_frame frame, const void *data, rx_tcp_holds holds)
{
    piece *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (piece){
        .frame = frame,
        .left = {{&added->frame, rx_frame_header_bytes(frame.kind)}, {(void *)data, frame.bytes}},
        .holds = holds};
    rx_mutex_enter(&self->mutex);
    added->has_failed = self->state != RX_TCP_OPEN;
    atomic_store_explicit(&self->last_write_was_long, frame.bytes > (uint32_t)self->segment_bytes,
                          memory_order_relaxed);
    bool is_over = added->has_failed || (!self->first && write_piece(self, added));
    if (!is_over && !self->first) {
        rx_socket_await(&self->socket, EPOLLIN | EPOLLOUT, on_event);
        rx_count(&blocked, 1);
    }
    if (!is_over) {
        *(self->first ? &self->last->next : &self->first) = added;
        self->last = added;
    }
    rx_mutex_leave(&self->mutex);
    note_use(self);
    finish(is_over ? added : NULL);
    return true;
}

static bool write_queue(rx_tcp_link *self)
{
    piece *over = NULL, **end = &over;
    rx_mutex_enter(&self->mutex);
    while (self->first && write_piece(self, self->first)) {
        *end = self->first;
        self->first = self->first->next;
        end = &(*end)->next;
        *end = NULL;
    }
    if (over && !self->first) {
        rx_socket_await(&self->socket, EPOLLIN, on_event);
        rx_count(&blocked, -1);
    }
    rx_mutex_leave(&self->mutex);
    finish(over);
    return true;
}

static void close_link(rx_tcp_link *self, rx_tcp_state next)
{
    rx_mutex_enter(&self->mutex);
    rx_socket_close(&self->socket);
    self->state = next;
    piece *unsent = self->first;
    self->first = NULL;
    rx_count(&blocked, unsent ? -1 : 0);
    rx_mutex_leave(&self->mutex);
    rx_frames_clear(&self->reader);
    for (piece *each = unsent; each; each = each->next)
        each->has_failed = true;
    finish(unsent);
}

/* Under fault tolerance Open MPI tells of a death, and the windows go on with the living. */
static void lose(rx_tcp_link *self, int error)
{
    close_link(self, RX_TCP_FAILED);
    if (rx_ompi_tolerates_faults() || self->lost_at)
        return;
    self->lost_at = rx_nanoseconds();
    self->error = error;
    self->next_lost = lost;
    lost = self;
}

void rx_tcp_announce_losses(void)
{
    for (rx_tcp_link **place = &lost, *self; (self = *place);) {
        if (rx_nanoseconds() < self->lost_at + GRACE_SECONDS * UINT64_C(1000000000)) {
            place = &self->next_lost;
            continue;
        }
        *place = self->next_lost;
        self->lost_at = 0;
        if (rx_address_table_lose(&rx_tcp_addresses, self->super.number))
            rx_say("the TCP connection to process %u is lost (%s). Check that it is alive, and the "
                   "network up.",
                   (unsigned)self->super.number, strerror(self->error));
    }
}

/* A peer that has proven the secret is trusted as btl/tcp trusts any. */
static void *place_as_given(uint64_t address, uint64_t bytes)
{
    (void)bytes;
    return rx_pointer(address);
}

/* Returns the bytes that have come, and sets `*may_have_more`. */
static size_t read_once(rx_tcp_link *self, bool *may_have_more)
{
    struct iovec room = rx_frames_room(&self->reader);
    *may_have_more = false;
    if (!room.iov_len)
        return 0;
    ssize_t got = recv(self->socket.descriptor, room.iov_base, room.iov_len, 0);
    if (!got || (got < 0 && errno != EAGAIN)) {
        lose(self, got ? errno : ECONNRESET);
        return 0;
    }
    size_t bytes = got > 0 ? (size_t)got : 0;
    if (rx_frames_take(&self->reader, bytes, &(rx_frame_handlers){receive, place_as_given}))
        lose(self, EBADMSG);
    else if (self->reader.has_ended)
        close_link(self, RX_TCP_UNUSED);
    else
        *may_have_more = bytes == room.iov_len;
    return bytes;
}

static bool read_link(rx_tcp_link *self)
{
    size_t bytes = 0;
    bool more = true;
    for (int reads = 0; more && reads < READS_AT_ONCE; reads++)
        bytes += read_once(self, &more);
    if (bytes) {
        self->last_read_was_long = bytes > (size_t)self->segment_bytes;
        note_use(self);
    }
    return bytes;
}

static bool on_event(rx_socket *socket, uint32_t events)
{
    rx_tcp_link *self = rx_tcp_link_of(socket);
    bool wrote = events & EPOLLOUT && write_queue(self);
    return (events & ~(uint32_t)EPOLLOUT && read_link(self)) || wrote;
}

void rx_tcp_link_open(rx_tcp_link *self)
{
    RX_ASSERT(rx_mutex_is_held(&self->mutex) && !self->first);
    setsockopt(self->socket.descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    getsockopt(self->socket.descriptor, IPPROTO_TCP, TCP_MAXSEG, &self->segment_bytes,
               &(socklen_t){sizeof self->segment_bytes});
    rx_socket_await(&self->socket, EPOLLIN, on_event);
    self->state = RX_TCP_OPEN;
}

bool rx_tcp_read_latest(int *events)
{
    rx_tcp_link *self = latest;
    if (!self || self->state != RX_TCP_OPEN || blocked ||
        (self->last_read_was_long && self->last_write_was_long))
        return false;
    *events = read_link(self);
    return true;
}

void rx_tcp_links_close(void)
{
    const rx_frame bye = {.kind = RX_FRAME_BYE};
    for (rx_entry *each = rx_tcp_addresses.newest; each; each = each->older) {
        rx_tcp_link *self = (rx_tcp_link *)each;
        if (self->state == RX_TCP_OPEN && !self->first)
            send(self->socket.descriptor, &bye, rx_frame_header_bytes(bye.kind), MSG_NOSIGNAL);
        rx_socket_close(&self->socket);
        rx_frames_clear(&self->reader);
        for (piece *next; self->first; self->first = next) { /* their windows are gone */
            next = self->first->next;
            rx_packet_free(self->first->holds.packet);
            free(self->first);
        }
    }
    latest = lost = NULL;
    blocked = 0;
    rx_address_table_forget(&rx_tcp_addresses);
}
