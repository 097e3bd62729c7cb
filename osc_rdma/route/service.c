/* The target's end of the message route. Everything here runs in callbacks, and never waits. */
#include <stdlib.h>

#include "core/packet.h"
#include "host/thread.h"
#include "route/wire.h"
#include "window/dynamic.h"
#include "window/fault.h"

static rx_work_state resume(void *argument)
{
    rx_wire *wire = argument;
    wire->resuming = false;
    return rx_stream_resume(&wire->requests) ? RX_WORK_DONE : rx_defer_again(&wire->resuming);
}

/* The request takes its ticket on arrival, and holds up its stream until it has an outcome. */
static rx_status serve_lock(rx_wire *wire, const rx_decoded *decoded, bool *stall)
{
    rx_service *service = &wire->service;
    rx_word *word = &wire->outlet.win->state->lock;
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
    atomic_fetch_sub(&wire->outlet.win->state->lock, holder);
    wire->service.holder = 0;
    return RX_OK;
}

static rx_status serve_regions(const rx_wire *wire, const rx_decoded *decoded)
{
    rx_window *win = wire->outlet.win;
    int rank = wire->outlet.rank;
    if (!win->dynamic || decoded->op.bytes < sizeof(rx_region_page))
        return RX_ERR_MALFORMED;
    if (!rx_window_is_near(win, rank))
        atomic_fetch_or(rx_state_word(win->state, rx_watch_word(win->size, rank)),
                        rx_set_bit(rank));
    rx_dynamic_look_up(win, decoded->record.offset, rx_pointer(decoded->op.sink.address),
                       decoded->op.bytes);
    return RX_OK;
}

/* The reply follows the put in the stream, and so tells the origin that it has landed. */
static rx_status serve_push(rx_wire *wire, const rx_op *op, bool *stall)
{
    if (!rx_wire_streams_puts(wire) || op->bytes > wire->outlet.link.btl->btl_put_limit)
        return RX_ERR_MALFORMED;
    *stall = !rx_carrier_put(&wire->outlet, wire->outlet.win->exposed.base + op->target.address,
                             op->source.address, op->bytes, NULL);
    return RX_OK;
}

static rx_status serve_control(void *context, const rx_decoded *decoded, bool *stall)
{
    rx_wire *wire = context;
    const rx_window *win = wire->outlet.win;
    const rx_record *record = &decoded->record;
    switch (record->kind) {
    case RX_RECORD_LOCK:
        return serve_lock(wire, decoded, stall);
    case RX_RECORD_UNLOCK:
        return serve_unlock(wire, record->offset);
    case RX_RECORD_SIGNAL:
        return rx_state_serve_signal(win->state, win->size, record->bytes, record->offset);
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
    rx_header header = {.number = service->replies,
                        .served = request->number + 1,
                        .reply = request->reply,
                        .kind = RX_REPLY,
                        .status = (uint8_t)service->status};
    service->packet = NULL;
    service->consumed = service->fetched = 0;
    service->status = RX_OK;
    if (!request->wants_reply && !header.reply && !header.status &&
        ++service->unanswered < RX_UNANSWERED) {
        rx_packet_free(packet);
        return;
    }
    service->unanswered = 0;
    service->replies++;
    rx_wire_send(wire, header, packet, header.status ? 0 : header.reply);
}

/* Returns false if the request has stalled. */
static bool carry_out(rx_wire *wire, const rx_header *header, const unsigned char *records,
                      size_t length)
{
    rx_service *service = &wire->service;
    if (header->reply > wire->outlet.limit - sizeof *header) {
        service->status = RX_ERR_MALFORMED;
        return true;
    }
    unsigned char *reply = service->packet + RX_CHANNEL_HEADROOM;
    rx_batch_reader reader = {records + service->consumed, records + length,
                              reply + service->fetched, reply + header->reply};
    rx_status status = rx_serve(&reader, &wire->outlet.win->exposed, serve_control, wire);
    service->status = rx_first_error(service->status, status);
    service->consumed = (uint32_t)(reader.next - records);
    service->fetched = (uint32_t)(reader.reply - reply);
    return reader.next == reader.end;
}

bool rx_wire_serve(void *context, const void *message, size_t length)
{
    rx_wire *wire = context;
    rx_header header;
    memcpy(&header, message, sizeof header);
    if (!wire->service.packet)
        wire->service.packet =
            rx_packet_for(RX_CHANNEL_HEADROOM + rx_min(header.reply, wire->outlet.limit));
    if (wire->service.packet &&
        carry_out(wire, &header, (const unsigned char *)message + sizeof header,
                  length - sizeof header)) {
        answer(wire, &header);
        return true;
    }
    /* A local unlock runs no handler, so a stalled request has to keep asking. */
    rx_thread_note(&rx_thread_signs.backlog);
    if (rx_defer_once(&wire->resuming, wire->outlet.win, resume, wire))
        rx_window_break(wire->outlet.win, wire->outlet.rank, RX_ERR_MEMORY);
    return false;
}

static rx_status serve_apart(rx_window *win, const rx_header *header, const void *payload,
                             size_t length)
{
    uint64_t delta;
    rx_count(&win->notices.unreceived, -1);
    if (length != sizeof delta)
        return RX_ERR_MALFORMED;
    memcpy(&delta, payload, sizeof delta);
    if (header->kind == RX_SIGNAL)
        return rx_state_serve_signal(win->state, win->size, header->number, delta);
    win->state->alarm = true;
    return RX_OK;
}

static void dispatch(rx_window *win, const void *message, size_t length)
{
    rx_header header;
    memcpy(&header, message, sizeof header);
    if (!rx_window_has_rank(win, header.source) ||
        rx_window_route(win, header.source) != RX_MESSAGE)
        return;
    rx_status status = RX_ERR_MEMORY;
    if (header.kind > RX_REPLY) {
        status = serve_apart(win, &header, (const char *)message + sizeof header,
                             length - sizeof header);
    } else if (rx_route_peer(win, header.source)) {
        rx_wire *wire = rx_wire_of(win->peers[header.source]);
        status = rx_stream_offer(header.kind == RX_REPLY ? &wire->replies : &wire->requests,
                                 header.number, message, length);
    }
    if (status)
        rx_window_break(win, header.source, status);
}

/* A message from a rank that has finished set-up before this one. */
typedef struct {
    rx_window *win;
    size_t length;
    unsigned char message[];
} early;

static rx_work_state dispatch_when_ready(void *argument)
{
    early *self = argument;
    if (!self->win->ready)
        return RX_WORK_IDLE;
    dispatch(self->win, self->message, self->length);
    free(self);
    return RX_WORK_DONE;
}

static void put_off(rx_window *win, const void *message, size_t length)
{
    early *self = malloc(sizeof *self + length);
    if (self) {
        *self = (early){win, length};
        memcpy(self->message, message, length);
    }
    if (!self || rx_defer(win, dispatch_when_ready, self, free)) {
        free(self);
        rx_window_break(win, win->rank, RX_ERR_MEMORY);
    }
}

/* A message for a window that is gone is an unlock or a notice that nobody waits for. */
void rx_wire_receive(const void *message, size_t length)
{
    rx_header header;
    if (length < sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    rx_thread_note(&rx_thread_signs.traffic);
    rx_window *win = rx_window_visit(header.window);
    if (!win)
        return;
    if (win->ready)
        dispatch(win, message, length);
    else
        put_off(win, message, length);
    rx_window_leave(win);
}
