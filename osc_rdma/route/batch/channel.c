#include "route/batch/channel.h"

#include "core/wire/packet.h"
#include "route/batch/numbers.h"
#include "route/busy.h"
#include "window/fault.h"

/* While many batches are open they start small, and grow in two steps. */
enum {
    FIRST_PACKET = 512,
    SECOND_PACKET = 8 * 1024 + RX_CHANNEL_HEADROOM
};

/* Returns whether it should soon be called again. */
static bool move_on(rx_channel *channel, rx_status broken)
{
    if (broken) {
        rx_channel_abandon(channel, broken);
        return false;
    }
    channel->kind->ship(channel);
    return channel->kind->collect && channel->kind->collect(channel);
}

/* Under the mutex. */
static bool has_work(const rx_channel *channel)
{
    return channel->batch.records || channel->results.count ||
           (channel->finished < channel->asked && !channel->peer->win->fault.broken);
}

static rx_status defer_once(rx_channel *channel, _Atomic bool *queued, rx_work *work)
{
    return rx_defer_once_with(rx_permit_of(channel->peer), queued, channel->peer->win, work,
                              channel);
}

/* The parked form of the channel's deferred work, for when it waits for the peer. */
static rx_work_state stand_by(void *argument)
{
    rx_channel *channel = argument;
    bool again = move_on(channel, rx_window_listen(channel->peer->win));
    rx_mutex_enter(&channel->mutex);
    channel->parked = again = again || has_work(channel);
    rx_mutex_leave(&channel->mutex);
    return again ? RX_WORK_PARKED : RX_WORK_DONE;
}

/* Keeps operations moving for a program that waits for a request, or for anything else. */
static rx_work_state keep_moving(void *argument)
{
    rx_channel *channel = argument;
    rx_window *win = channel->peer->win;
    bool again = move_on(channel, win->fault.broken);
    rx_mutex_enter(&channel->mutex);
    if (again)
        channel->idle_passes = 0;
    bool done = ++channel->idle_passes > RX_CHANNEL_PASSES &&
                !(has_work(channel) && defer_once(channel, &channel->parked, stand_by));
    if (done)
        channel->queued = false;
    rx_mutex_leave(&channel->mutex);
    return done ? RX_WORK_DONE : RX_WORK_IDLE;
}

/* If there is no memory for this, the parked work still gets to the channel later. */
void rx_channel_wake(rx_channel *channel)
{
    if (channel->parked)
        defer_once(channel, &channel->queued, keep_moving);
    rx_backlog_wake(channel->peer);
}

void rx_channel_launch(rx_channel *channel)
{
    rx_set(&rx_signs.pass_time, rx_nanoseconds());
    move_on(channel, channel->peer->win->fault.broken);
}

static uint32_t capacity_in(const rx_channel *channel, const unsigned char *packet)
{
    return (uint32_t)rx_min(channel->capacity, rx_packet_size(packet) - RX_CHANNEL_HEADROOM);
}

rx_status rx_channel_begin(rx_channel *channel)
{
    if (channel->batch.records)
        return RX_OK;
    rx_window *win = channel->peer->win;
    unsigned char *packet = rx_packet_for(FIRST_PACKET);
    if (!packet || defer_once(channel, &channel->queued, keep_moving)) {
        rx_packet_free(packet);
        return rx_window_break(win, channel->peer->rank, RX_ERR_MEMORY);
    }
    channel->idle_passes = 0;
    channel->batch = (rx_batch){packet + RX_CHANNEL_HEADROOM, 0, 0, capacity_in(channel, packet)};
    return RX_OK;
}

rx_status rx_channel_ship(rx_channel *channel)
{
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_channel_waiter(channel); !status && !channel->kind->ship(channel);)
        status = channel->kind->pause(channel, &waiter);
    return status;
}

/* Under the mutex. With no memory the batch stays as it is, and leaves sooner. */
static bool grow(rx_channel *channel)
{
    rx_batch *batch = &channel->batch;
    if (!batch->records || batch->capacity == channel->capacity)
        return false;
    unsigned char *old = batch->records - RX_CHANNEL_HEADROOM;
    unsigned char *packet = rx_packet_for(rx_packet_size(old) < SECOND_PACKET
                                              ? SECOND_PACKET
                                              : channel->capacity + RX_CHANNEL_HEADROOM);
    if (!packet) {
        if (!batch->used)
            rx_window_break(channel->peer->win, channel->peer->rank, RX_ERR_MEMORY);
        return false;
    }
    batch->records = memcpy(packet + RX_CHANNEL_HEADROOM, batch->records, batch->used);
    batch->capacity = capacity_in(channel, packet);
    rx_packet_free(old);
    return true;
}

static rx_status ship_for(rx_channel *channel, const rx_attempt *attempt)
{
    if (!attempt || (channel->kind->stands_in && !channel->peer->on_device))
        return rx_channel_ship(channel);
    return channel->kind->ship(channel) ? RX_OK : RX_LATER;
}

/* For a record that does not fit in the open batch. */
static rx_status make_room(rx_channel *channel, const rx_attempt *attempt)
{
    rx_mutex_enter(&channel->mutex);
    bool grown = grow(channel);
    rx_mutex_leave(&channel->mutex);
    return grown ? RX_OK
                 : rx_first_error(channel->peer->win->fault.broken, ship_for(channel, attempt));
}

/* Under the mutex: gets ready to add a record. */
RX_INLINE rx_status prepare(rx_channel *channel, bool replies)
{
    if (replies && rx_results_reserve(&channel->results))
        return rx_window_break(channel->peer->win, channel->peer->rank, RX_ERR_MEMORY);
    return channel->batch.records ? RX_OK : rx_channel_begin(channel);
}

/* Under the mutex: notes a data record that was just added. */
RX_INLINE void account(rx_channel *channel, const rx_op *op, rx_result result)
{
    rx_channel_account(channel, op->code, op->fetches);
    const rx_layout *layout = op->target.layout;
    if (layout) /* its last node is no loop */
        channel->effort.transfers +=
            (uint32_t)(result.bytes / layout->nodes[layout->length - 1].vector.block);
    if (op->fetches)
        rx_results_push(&channel->results, result);
}

static rx_status add_chunks(rx_channel *channel, const rx_op *op, int number)
{
    rx_result result = {op->sink.address, 0, NULL, op->completion};
    if (op->fetches && op->sink.layout) {
        result.sink = rx_sink_new(op->sink, op->bytes);
        if (!result.sink)
            return rx_window_break(channel->peer->win, channel->peer->rank, RX_ERR_MEMORY);
    }
    rx_walk walk;
    rx_walk_open(&walk, op, 0);
    rx_status status = RX_OK;
    while (!status && walk.left) {
        rx_mutex_enter(&channel->mutex);
        status = prepare(channel, op->fetches);
        result.bytes = status ? 0 : rx_batch_add_chunk(&channel->batch, op, &walk, number);
        if (result.bytes)
            account(channel, op, result);
        if (result.bytes && number != RX_NO_NUMBER)
            rx_channel_extend(channel, &rx_number_in(channel->table, number)->goal);
        rx_mutex_leave(&channel->mutex);
        result.address += result.bytes;
        if (!status && !result.bytes)
            status = make_room(channel, op->attempt);
    }
    if (result.sink) {
        rx_mutex_enter(&channel->mutex);
        rx_sink_release(result.sink);
        rx_mutex_leave(&channel->mutex);
    }
    return rx_op_stop(op, op->bytes - walk.left, status);
}

/* Sends a list for the target to keep. Nobody waits for the answers, so no flush has them in its
 * goal. */
static rx_status send_list(rx_channel *channel, const rx_op *op, int number)
{
    rx_number *entry = rx_number_in(channel->table, number);
    rx_layout_part part = {.serial = entry->sent, .number = (uint32_t)number};
    rx_status status = RX_OK;
    while (!status && part.first < op->target.layout->length) {
        rx_mutex_enter(&channel->mutex);
        status = prepare(channel, true);
        uint32_t added = status ? 0 : rx_batch_add_layout(&channel->batch, op->target.layout, part);
        if (added) {
            rx_results_push(&channel->results,
                            (rx_result){rx_address(&entry->kept), sizeof entry->kept, NULL, NULL});
            rx_channel_extend(channel, &entry->goal);
        }
        rx_mutex_leave(&channel->mutex);
        part.first += added;
        if (!status && !added)
            status = make_room(channel, op->attempt);
    }
    return status;
}

/* The call that sends a list cannot use its number yet, and so carries its vectors as well. */
RX_NOINLINE static rx_status submit_in_chunks(rx_channel *channel, const rx_op *op)
{
    rx_compiled *list = op->target.layout ? op->target.layout->compiled : NULL;
    if (!list || !rx_layout_can_be_sent(list))
        return add_chunks(channel, op, RX_NO_NUMBER);
    rx_mutex_enter(&channel->mutex);
    int number = rx_numbers_choose(&channel->table, list, channel->finished);
    bool kept = number != RX_NO_NUMBER && rx_number_in(channel->table, number)->kept;
    rx_mutex_leave(&channel->mutex);
    if (number == RX_NO_NUMBER)
        return add_chunks(channel, op, RX_NO_NUMBER);
    rx_status status = kept ? RX_OK : send_list(channel, op, number);
    if (!status)
        status = add_chunks(channel, op, kept ? number : RX_NO_NUMBER);
    rx_mutex_enter(&channel->mutex);
    rx_number_in(channel->table, number)->users--;
    rx_mutex_leave(&channel->mutex);
    return status;
}

rx_status rx_channel_submit(rx_channel *channel, const rx_op *op)
{
    if (!rx_op_is_flat(op))
        return submit_in_chunks(channel, op);
    rx_mutex_enter(&channel->mutex);
    rx_status status = prepare(channel, op->fetches);
    bool added = !status && rx_channel_add_flat(channel, op);
    rx_mutex_leave(&channel->mutex);
    return added || status ? status : submit_in_chunks(channel, op);
}

/* Under the mutex. */
static bool add_control(rx_channel *channel, const rx_control_record *control)
{
    size_t payload = control->address ? sizeof control->address : 0;
    void *room = rx_batch_add(&channel->batch, control->record, payload, control->result.bytes);
    if (!room)
        return false;
    memcpy(room, &control->address, payload);
    if (control->result.bytes) {
        rx_results_push(&channel->results, control->result);
        rx_channel_extend(channel, &channel->goal[RX_LOCAL]);
    }
    for (size_t i = 0; i < RX_COUNT_OF(control->goals) && control->goals[i]; i++)
        rx_channel_extend(channel, control->goals[i]);
    return true;
}

rx_status rx_channel_control(rx_channel *channel, const rx_control_record *control)
{
    rx_status status = RX_OK;
    for (bool added = false; !status && !added;) {
        rx_mutex_enter(&channel->mutex);
        status = prepare(channel, control->result.bytes);
        added = !status && add_control(channel, control);
        rx_mutex_leave(&channel->mutex);
        if (!status && !added)
            status = make_room(channel, control->attempt);
    }
    rx_busy_mark(channel->peer);
    return status;
}

rx_status rx_channel_signal(rx_channel *channel, size_t word, uint64_t delta)
{
    rx_control_record control = {
        .record = {.kind = RX_RECORD_SIGNAL,
                   .fetches = !rx_channel_has_reached(channel, &channel->goal[RX_LOCAL]),
                   .bytes = (uint32_t)word,
                   .offset = delta}};
    /* The origin will not wait for the operations before this signal. So later transfers that
     * bypass the batches must wait for them, by the ordering goal. */
    if (!rx_channel_has_reached(channel, &channel->goal[RX_REMOTE])) {
        control.goals[0] = &channel->ordering_goal;
        control.goals[1] = &channel->goal[RX_REMOTE];
    }
    rx_status status = rx_channel_control(channel, &control);
    return status ? status : rx_channel_ship(channel);
}

rx_status rx_channel_send(rx_channel *channel, const rx_op *op)
{
    rx_status status = ship_for(channel, op->attempt);
    return status == RX_LATER ? RX_OK : status;
}

rx_status rx_channel_notify(rx_channel *channel, const rx_op *op)
{
    rx_control_record control = {
        .record = {.kind = RX_RECORD_NOTIFY, .offset = rx_notified_index(op->notifies)},
        .goals = {&channel->goal[RX_REMOTE]},
        .attempt = op->attempt};
    rx_status status = rx_channel_control(channel, &control);
    return status ? status : rx_channel_send(channel, op);
}

rx_status rx_channel_copy(rx_channel *channel, const rx_op *op, uint64_t from, uint32_t piece)
{
    bool get = op->code == RX_GET;
    for (; from < op->bytes; from += piece) {
        rx_control_record control = {
            .record = {.kind = get ? RX_RECORD_PUSH : RX_RECORD_PULL,
                       .bytes = (uint32_t)rx_min(op->bytes - from, piece),
                       .offset = op->target.address + from},
            .address = (get ? op->sink.address : op->source.address) + from,
            .result = {.bytes = RX_DIRECT_REPLY, .completion = op->completion},
            .goals = {&channel->goal[RX_REMOTE], &channel->copies},
            .attempt = op->attempt,
        };
        rx_status status = rx_channel_control(channel, &control);
        if (status)
            return rx_op_stop(op, from, status);
    }
    return RX_OK;
}

void rx_channel_abandon(rx_channel *channel, rx_status status)
{
    rx_mutex_enter(&channel->mutex);
    if (channel->batch.records)
        rx_packet_free(channel->batch.records - RX_CHANNEL_HEADROOM);
    channel->batch = (rx_batch){NULL, 0, 0, 0};
    rx_results_clear(&channel->results, status);
    rx_mutex_leave(&channel->mutex);
}

void rx_channel_close(rx_channel *channel)
{
    rx_channel_abandon(channel, RX_ERR_TRANSPORT);
    rx_numbers_delete(channel->table);
}
