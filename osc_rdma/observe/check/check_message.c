#include "observe/check/check_message.h"

#include "net/pml/port.h"
#include "observe/check/clock.h"
#include "observe/check/sends.h"
#include "progress/poll.h"

enum {
    MESSAGE_BYTES = 3900, /* so that every PML sends it with no help from its receiver */
    PATIENCE_NANOSECONDS = 20000000
};

typedef struct {
    int32_t source;
    uint16_t kind, padding;
    uint64_t length;
} envelope;

static struct {
    rx_check_message_reader *const *readers;
    MPI_Comm comm; /* its own, or every receive of the program would search the unread messages */
    rx_port *port;
    rx_sent **open;      /* by process */
    uint64_t open_since; /* or 0 if none is */
    rx_sent *due, *last_due;
    size_t due_bytes, unmatched_bytes;
    bool is_shipping; /* by one thread at a time, which keeps the order */
} self;

static size_t capacity(void)
{
    return rx_max(MESSAGE_BYTES,
                  sizeof(envelope) + rx_max(RX_LONGEST_CHECK_MESSAGE, 256 + rx_clock_bytes()));
}

static void receive(const void *message, size_t length)
{
    rx_check_enter();
    for (size_t used = 0; used < length;) {
        const envelope *payload = (const envelope *)((const char *)message + used);
        self.readers[payload->kind](payload->source, payload + 1, payload->length);
        used += sizeof *payload + rx_round_up(payload->length, sizeof(uint64_t));
    }
    rx_check_leave();
}

void rx_check_message_start(rx_check_message_reader *const readers[RX_CHECK_MESSAGE_KINDS])
{
    self.readers = readers;
    self.open = rx_check_allocate((size_t)rx_check.ranks * sizeof(rx_sent *));
    ompi_comm_dup(MPI_COMM_WORLD, &self.comm);
    self.port = rx_port_open(self.comm, RX_TAG_OBSERVERS, capacity(), receive);
}

void rx_check_message_stop(void)
{
    rx_port_close(self.port);
    ompi_comm_free(&self.comm);
    for (int process = 0; process < rx_check.ranks; process++)
        free(self.open[process]);
    free((void *)self.open);
    memset(&self, 0, sizeof self);
}

void rx_check_message_hurry(int process)
{
    rx_sent *message = self.open[process];
    if (!message)
        return;
    self.open[process] = NULL;
    *(self.due ? &self.last_due->next : &self.due) = message;
    self.last_due = message;
    self.due_bytes += message->length;
}

static void read_at_once(rx_check_message_kind kind, const void *head, size_t head_length,
                         const void *rest, size_t rest_length)
{
    void *payload = rx_check_allocate(head_length + rest_length);
    memcpy(mempcpy(payload, head, head_length), rest, rest_length);
    self.readers[kind](rx_check.rank, payload, head_length + rest_length);
    free(payload);
}

void rx_check_message_write(int process, rx_check_message_kind kind, const void *head,
                            size_t head_length, const void *rest, size_t rest_length)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    if (process == rx_check.rank) {
        read_at_once(kind, head, head_length, rest, rest_length);
        return;
    }
    envelope payload = {rx_check.rank, (uint16_t)kind, 0, head_length + rest_length};
    size_t bytes = sizeof payload + rx_round_up(payload.length, sizeof(uint64_t));
    if (self.open[process] && self.open[process]->length + bytes > capacity())
        rx_check_message_hurry(process);
    if (!self.open[process]) {
        self.open[process] = rx_check_allocate(sizeof(rx_sent) + capacity());
        self.open[process]->rank = process;
        self.open_since = self.open_since ? self.open_since : rx_nanoseconds();
    }
    rx_sent *message = self.open[process];
    void *place = mempcpy(message->bytes + message->length, &payload, sizeof payload);
    memcpy(mempcpy(place, head, head_length), rest, rest_length);
    message->length += bytes;
    message->matched |= kind == RX_CHECK_MESSAGE_ACCESS || kind == RX_CHECK_MESSAGE_FINDING ||
                        kind == RX_CHECK_MESSAGE_COUNTS;
}

bool rx_check_message_is_congested(void)
{
    return self.due_bytes + self.unmatched_bytes > rx_check_share();
}

static void hurry_all(void)
{
    for (int process = 0; process < rx_check.ranks; process++)
        rx_check_message_hurry(process);
    self.open_since = 0;
}

void rx_check_message_ship(void)
{
    size_t unmatched = rx_sends_reap();
    rx_check_enter();
    self.unmatched_bytes = unmatched;
    if (self.open_since && rx_nanoseconds() - self.open_since > PATIENCE_NANOSECONDS)
        hurry_all();
    while (self.due && !self.is_shipping) {
        rx_sent *message = self.due;
        size_t length = message->length;
        self.due = message->next;
        self.is_shipping = true;
        rx_check_leave();
        rx_sends_add(self.comm, RX_TAG_OBSERVERS, message);
        rx_check_enter();
        self.due_bytes -= length;
        self.is_shipping = false;
    }
    rx_check_leave();
}

void rx_check_message_drain(void)
{
    rx_check_enter();
    hurry_all();
    for (unsigned turns = 0;; rx_check_enter()) {
        bool has_left = !self.due_bytes;
        rx_check_leave();
        rx_check_message_ship();
        if (has_left && !rx_sends_reap())
            return;
        rx_pause(&turns);
    }
}
