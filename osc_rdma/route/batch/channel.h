/* A channel is what the routes that batch keep for a peer: the open batch, and the results to come.
 *
 * Batches are numbered from 0 and the peer finishes them in order, so one count says how far it has
 * got. The goals below are values that this count must reach.
 *
 * Memory order: the counts and goals are stored with release under the mutex, and loaded with
 * acquire without it. So a thread that sees a goal reached also sees the results of its batches. */
#ifndef RX_ROUTE_BATCH_CHANNEL_H
#define RX_ROUTE_BATCH_CHANNEL_H

#include "core/wire/results.h"
#include "progress/defer.h"
#include "route/state.h"
#include "window/wait.h"

typedef struct rx_channel rx_channel;

/* What differs between the routes. All functions are called without the mutex, and only `pause`
 * waits. */
typedef struct {
    /* The origin can carry out batches in the peer's place, unless the memory is on a device. Its
     * waits are then short. */
    bool stands_in;
    /* Sends the open batch, if there is one. Returns false if that must be tried again later. */
    bool (*ship)(rx_channel *channel);
    /* Looks after shipped batches, and returns whether it should soon be called again. May be NULL.
     */
    bool (*collect)(rx_channel *channel);
    /* One turn of a wait for a batch to be shipped or finished. */
    rx_status (*pause)(rx_channel *channel, rx_waiter *waiter);
} rx_channel_kind;

/* A batch lies this far into its packet, which leaves room for the route's headers. */
enum {
    RX_CHANNEL_HEADROOM = 64
};

enum {
    RX_UPDATE_TRANSFERS = 10
};

/* What it would take the origin to carry out a batch by itself. */
typedef struct {
    uint32_t transfers; /* roughly, with the waits of an accumulate counted as several */
    bool updates;       /* it has an accumulate */
} rx_effort;

struct rx_channel {
    rx_mutex mutex;   /* never held over a call that runs progress */
    rx_batch batch;   /* with no records and no capacity unless one is open */
    rx_effort effort; /* of the open batch */
    uint32_t capacity;
    rx_results results;
    rx_word shipped, finished;
    uint64_t asked;  /* the count that replies are sure to reach, where they must be asked for */
    rx_word goal[2]; /* by level, for all operations so far */
    rx_word ordering_goal; /* before the peer's memory may be touched by other means than a batch */
    rx_word grant;         /* before the last lock is known to be held */
    rx_word post;          /* before the last start is known to have met its post */
    rx_word copies;        /* before a record may tell the peer that our operations are over */
    rx_layout_table *table; /* NULL, or the start of an rx_numbers: see route/batch/numbers.h */
    _Atomic bool queued, parked;
    unsigned idle_passes;
    const rx_channel_kind *kind;
    rx_peer *peer;
};

RX_INLINE rx_channel *rx_channel_of(const rx_peer *peer)
{
    return rx_link_of(peer)->channel;
}

RX_INLINE uint64_t rx_channel_get(const rx_word *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

RX_INLINE void rx_channel_set(rx_word *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

RX_INLINE bool rx_channel_has_reached(const rx_channel *channel, const rx_word *goal)
{
    return rx_channel_get(&channel->finished) >= rx_channel_get(goal);
}

/* A wait for the peer to finish batches. */
RX_INLINE rx_waiter rx_channel_waiter(const rx_channel *channel)
{
    rx_peer *peer = channel->peer;
    rx_awaited what = RX_FOR_ANSWER;
    if (!rx_channel_has_reached(channel, &channel->grant))
        what = RX_FOR_GRANT;
    else if (!rx_channel_has_reached(channel, &channel->post))
        what = RX_FOR_POST_AND_ANSWER;
    return rx_waiter_for(peer->win, peer->rank, what);
}

/* Under the mutex: makes a goal include the open batch, or the next to be opened. */
RX_INLINE void rx_channel_extend(const rx_channel *channel, rx_word *goal)
{
    RX_ASSERT(rx_mutex_is_held(&channel->mutex));
    rx_channel_set(goal, rx_channel_get(&channel->shipped) + 1);
}

/* Under the mutex: notes a data record that was just added, but not its result. */
RX_INLINE void rx_channel_account(rx_channel *channel, rx_code code, bool fetches)
{
    rx_channel_extend(channel, &channel->goal[RX_REMOTE]);
    if (fetches)
        rx_channel_extend(channel, &channel->goal[RX_LOCAL]);
    channel->effort.updates |= rx_code_is_atomic(code);
    channel->effort.transfers += rx_code_is_atomic(code) ? RX_UPDATE_TRANSFERS : 1;
}

/* Under the mutex: adds a flat operation if a batch is open and has room. The record is written
 * last: on a processor that does not let loads pass a store whose address is unknown, whatever
 * followed it would wait. */
RX_INLINE bool rx_channel_add_flat(rx_channel *channel, const rx_op *op)
{
    rx_results *results = &channel->results;
    bool may_extend = channel->batch.reply && !op->completion;
    if (op->fetches && results->count == results->capacity)
        return false;
    unsigned char *room = rx_batch_reserve_flat(&channel->batch, op);
    if (!room)
        return false;
    rx_channel_account(channel, op->code, op->fetches);
    if (op->fetches && !(may_extend && rx_results_extend(results, op->sink.address, op->bytes)))
        rx_results_push(results, (rx_result){op->sink.address, op->bytes, NULL, op->completion});
    rx_batch_write_flat(room, op);
    return true;
}

/* Under the mutex: takes the open batch away and counts it. The caller owns its packet. */
RX_INLINE rx_batch rx_channel_take(rx_channel *channel)
{
    RX_ASSERT(rx_mutex_is_held(&channel->mutex) && channel->batch.records);
    rx_batch batch = channel->batch;
    channel->batch = (rx_batch){NULL, 0, 0, 0};
    channel->effort = (rx_effort){0};
    rx_channel_set(&channel->shipped, rx_channel_get(&channel->shipped) + 1);
    return batch;
}

/* Under the mutex: opens a batch unless one is open. */
rx_status rx_channel_begin(rx_channel *channel);

/* Waits until the open batch has been shipped. */
rx_status rx_channel_ship(rx_channel *channel);

rx_status rx_channel_submit(rx_channel *channel, const rx_op *op);

/* A record that is no data operation. */
typedef struct {
    rx_record record;
    uint64_t address;  /* the payload of RX_RECORD_PUSH and RX_RECORD_PULL */
    rx_result result;  /* with no bytes if there is no reply */
    rx_word *goals[3]; /* to extend, or NULL */
    const rx_attempt *attempt;
} rx_control_record;

rx_status rx_channel_control(rx_channel *channel, const rx_control_record *control);

/* Adds to a word of the peer's state after all operations so far, and ships the batch. */
rx_status rx_channel_signal(rx_channel *channel, size_t word, uint64_t delta);

/* Ships the open batch for an operation. An attempt may leave that to the deferred work. */
rx_status rx_channel_send(rx_channel *channel, const rx_op *op);

/* Adds the operation's notification, and sends the batch. */
rx_status rx_channel_notify(rx_channel *channel, const rx_op *op);

/* Adds records that ask for a copy outside the batch: of the bytes from `from` on, in pieces. */
rx_status rx_channel_copy(rx_channel *channel, const rx_op *op, uint64_t from, uint32_t piece);

/* Sets the open batch moving, before the program may leave MPI. */
void rx_channel_launch(rx_channel *channel);

/* Called after a reply, which may let a parked batch or a task go on. */
void rx_channel_wake(rx_channel *channel);

/* Fails whatever is unfinished. */
void rx_channel_abandon(rx_channel *channel, rx_status status);

/* As rx_channel_abandon, and frees all but the channel itself. */
void rx_channel_close(rx_channel *channel);

#endif
