#include "route/message/target.h"

#include "core/wire/packet.h"
#include "memory/attached.h"
#include "route/message/wire.h"
#include "window/fault.h"

/* A stream that waits for a post is not polled, since the post wakes it. Each side writes its count
 * and then reads the other's, with sequential consistency, so one of them sees both. */
static bool awaits_post(const rx_wire *wire)
{
    return wire->posts < wire->awaited_post;
}

static rx_work_state resume(void *argument)
{
    rx_wire *wire = argument;
    wire->resuming = false;
    return rx_stream_resume(&wire->requests) || awaits_post(wire) ? RX_WORK_DONE
                                                                  : rx_defer_again(&wire->resuming);
}

static void resume_later(rx_wire *wire)
{
    rx_sign_set(&rx_signs.backlog);
    if (rx_defer_once_with(wire->connection.permit, &wire->resuming, rx_wire_window(wire), resume,
                           wire))
        rx_window_break(rx_wire_window(wire), wire->connection.rank, RX_ERR_MEMORY);
}

void rx_message_post(rx_peer *peer)
{
    rx_wire *wire = rx_wire_of(peer);
    if (++wire->posts == wire->awaited_post)
        resume_later(wire);
}

/* The request takes its ticket on arrival, and holds up its stream until it has an outcome. */
static rx_status serve_lock(rx_wire *wire, const rx_decoded *decoded, bool *stall)
{
    rx_service *service = &wire->service;
    rx_word *word = &rx_wire_window(wire)->memory.state->lock;
    uint64_t holder = decoded->record.offset;
    if (service->holder || (holder != RX_LOCK_READER && holder != RX_LOCK_WRITER))
        return RX_ERR_MALFORMED;
    rx_lock_step step = RX_LOCK_TAKE;
    if (service->attempt.holder || !rx_lock_take_at_once(word, holder)) {
        service->attempt.holder = holder;
        service->attempt.timeout = UINT64_C(1000) * decoded->record.bytes;
        step = rx_lock_try(word, &service->attempt, rx_nanoseconds());
    }
    *stall = step == RX_LOCK_WAIT;
    if (*stall)
        return RX_OK;
    service->holder = step == RX_LOCK_TAKE ? holder : 0;
    service->attempt = (rx_lock_attempt){0};
    if (decoded->record.bytes)
        memcpy(rx_pointer(decoded->op.sink.address), &service->holder, sizeof service->holder);
    return RX_OK;
}

static rx_status serve_unlock(rx_wire *wire, uint64_t holder)
{
    if (!holder || holder != wire->service.holder)
        return RX_ERR_MALFORMED;
    rx_lock_release(&rx_wire_window(wire)->memory.state->lock, holder);
    wire->service.holder = 0;
    return RX_OK;
}

static rx_status serve_start(rx_wire *wire, bool *stall)
{
    wire->awaited_post = wire->service.starts + 1;
    *stall = awaits_post(wire);
    wire->service.starts += !*stall;
    return RX_OK;
}

static rx_status serve_regions(const rx_wire *wire, const rx_decoded *decoded)
{
    rx_window *win = rx_wire_window(wire);
    int rank = wire->connection.rank, peer_slot = rank % win->peer_slots;
    if (!win->memory.attached || decoded->op.bytes < sizeof(rx_region_page))
        return RX_ERR_MALFORMED;
    if (!rx_window_is_near(win, rank))
        atomic_fetch_or(rx_state_word(win->memory.state, rx_watch_word(win->peer_slots, peer_slot)),
                        rx_set_bit(peer_slot));
    rx_attached_look_up(&win->memory, decoded->record.offset, rx_pointer(decoded->op.sink.address),
                        decoded->op.bytes);
    return RX_OK;
}

/* The reply follows the put in the stream, and so tells the origin that it has landed. */
static rx_status serve_push(rx_wire *wire, const rx_op *op, bool *stall)
{
    if (!wire->connection.carrier->put)
        return RX_ERR_MALFORMED;
    *stall = !rx_connection_put(&wire->connection,
                                rx_wire_window(wire)->memory.exposed.base + op->target.address,
                                op->source.address, (uint32_t)op->bytes, NULL);
    return RX_OK;
}

static rx_status give_signal(rx_wire *wire, uint32_t word, uint64_t delta)
{
    const rx_window *win = rx_wire_window(wire);
    return rx_state_serve_signal(win->memory.state, win->peer_slots, word, delta);
}

/* Signals keep their order, so one waits for another that is held. */
static rx_status serve_signal(rx_wire *wire, const rx_record *record, bool *stall)
{
    *stall = wire->signal.held;
    if (*stall)
        return RX_OK;
    /* Two signals in one batch come only from threads that end two epochs at once. */
    if (!record->fetches || wire->service.signal_follows)
        return give_signal(wire, record->bytes, record->offset);
    wire->signal.word = record->bytes;
    wire->signal.delta = record->offset;
    wire->service.signal_follows = true;
    return RX_OK;
}

static rx_work_state signal_once_sent(void *argument)
{
    rx_wire *wire = argument;
    if (!rx_pending_has_passed(&wire->connection.unsent, &wire->signal.replies)) {
        rx_sign_set(&rx_signs.backlog);
        return RX_WORK_IDLE;
    }
    if (give_signal(wire, wire->signal.word, wire->signal.delta))
        rx_window_break(rx_wire_window(wire), wire->connection.rank, RX_ERR_MALFORMED);
    wire->signal.held = false;
    return RX_WORK_DONE;
}

static void follow_with_signal(rx_wire *wire)
{
    wire->service.signal_follows = false;
    wire->signal.replies = rx_pending_now(&wire->connection.unsent);
    wire->signal.held = true;
    if (signal_once_sent(wire) != RX_WORK_DONE &&
        rx_defer_with(wire->connection.permit, rx_wire_window(wire), signal_once_sent, wire, NULL))
        rx_window_break(rx_wire_window(wire), wire->connection.rank, RX_ERR_MEMORY);
}

static rx_status serve_control(void *context, const rx_decoded *decoded, bool *stall)
{
    rx_wire *wire = context;
    const rx_record *record = &decoded->record;
    switch (record->kind) {
    case RX_RECORD_LOCK:
        return serve_lock(wire, decoded, stall);
    case RX_RECORD_UNLOCK:
        return serve_unlock(wire, record->offset);
    case RX_RECORD_START:
        return serve_start(wire, stall);
    case RX_RECORD_SIGNAL:
        return serve_signal(wire, record, stall);
    case RX_RECORD_REGIONS:
        return serve_regions(wire, decoded);
    case RX_RECORD_PUSH:
        return serve_push(wire, &decoded->op, stall);
    default:
        return RX_ERR_MALFORMED;
    }
}

static void answer(rx_wire *wire, const rx_header *request)
{
    rx_service *service = &wire->service;
    unsigned char *packet = service->packet;
    uint32_t replies = atomic_load_explicit(&service->counts, memory_order_relaxed).replies;
    rx_header header = {.number = replies,
                        .served = request->number + 1,
                        .reply = request->reply,
                        .kind = RX_REPLY,
                        .server = (uint8_t)rx_thread_server(),
                        .status = (uint8_t)service->status};
    service->packet = NULL;
    service->consumed = service->fetched = 0;
    service->status = RX_OK;
    bool is_due = request->wants_reply || header.reply || header.status;
    atomic_store_explicit(&service->counts, ((rx_service_counts){header.served, replies + is_due}),
                          memory_order_release);
    if (!is_due) {
        rx_packet_free(packet);
        return;
    }
    rx_envelope_send(rx_connection_count(&wire->connection), header, packet,
                     header.status ? 0 : header.reply);
}

/* Returns false if the request has stalled. */
static bool carry_out(rx_wire *wire, const rx_header *header, const unsigned char *records,
                      size_t length)
{
    rx_service *service = &wire->service;
    if (header->reply > wire->connection.send_limit - sizeof *header) {
        service->status = RX_ERR_MALFORMED;
        return true;
    }
    unsigned char *reply = service->packet + RX_CHANNEL_HEADROOM;
    rx_batch_reader reader = {records + service->consumed, records + length,
                              reply + service->fetched, reply + header->reply, &service->table};
    rx_status status =
        rx_serve(&reader, &rx_wire_window(wire)->memory.exposed, serve_control, wire);
    service->status = rx_first_error(service->status, status);
    service->consumed = (uint32_t)(reader.next - records);
    service->fetched = (uint32_t)(reader.reply - reply);
    return reader.next == reader.end;
}

bool rx_message_serve(void *context, const void *message, size_t length)
{
    rx_wire *wire = context;
    rx_header header;
    memcpy(&header, message, sizeof header);
    if (!wire->service.packet)
        wire->service.packet =
            rx_packet_for(RX_CHANNEL_HEADROOM + rx_min(header.reply, wire->connection.send_limit));
    if (wire->service.packet &&
        carry_out(wire, &header, (const unsigned char *)message + sizeof header,
                  length - sizeof header)) {
        answer(wire, &header);
        if (RX_UNLIKELY(wire->service.signal_follows))
            follow_with_signal(wire);
        return true;
    }
    /* A request that waits for a lock has to keep asking, since an unlock by this node runs no
     * handler of ours. */
    if (!awaits_post(wire))
        resume_later(wire);
    return false;
}
