#include "epoch/counters.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/threads/order.h"
#include "epoch/epoch.h"
#include "epoch/fence.h"

/* A counter's words only ever rise, since a NIC's atomics need not be atomic against a store of
 * ours. A reset therefore notes their sum in `zeros`, and the counter's value is the sum less
 * that. */
struct rx_counters {
    int common;                       /* how many all ranks have, or -1 */
    uint64_t read[RX_BARRIER_ROUNDS]; /* what we have taken from the state's `exchange` */
    int *by_rank;                     /* behind the zeros; filled in unless the count is common */
    rx_word zeros[];
};

int rx_counters_count(const rx_window *win, int rank)
{
    const struct rx_counters *self = rx_epochs_of(win)->counters;
    if (!self)
        return 0;
    return self->common < 0 ? self->by_rank[rank] : self->common;
}

static uint64_t sum_of(const rx_window *win, uint32_t index)
{
    RX_ASSERT(index < win->counter_room);
    const rx_word *words = win->memory.exposed.counters + index;
    return atomic_load_explicit(words, memory_order_acquire) +
           atomic_load_explicit(words + win->counter_room, memory_order_acquire);
}

/* The zero is read first, so that another thread's reset cannot make the value negative. */
static int64_t value_of(const rx_window *win, uint32_t index, bool resets)
{
    rx_word *zero = &rx_epochs_of(win)->counters->zeros[index];
    uint64_t before = *zero, sum;
    do
        sum = sum_of(win, index);
    while (resets && !atomic_compare_exchange_weak(zero, &before, sum));
    return (int64_t)(sum - before);
}

static rx_status read_counter(rx_window *win, const rx_call *call)
{
    if (win->gets_batches)
        rx_poll_own();
    rx_window_tick(win, &win->ticks);
    MPI_Count value =
        value_of(win, rx_notified_index(call->notifies), call->action == RX_DO_RESET_COUNTER);
    memcpy(rx_pointer(call->result.address), &value, sizeof value);
    return rx_window_listen(win);
}

/* Within a node the notification is a store or a batch, and Open MPI's progress would only delay
 * our seeing it. */
static rx_status await_counter(rx_window *win, uint32_t index, int64_t value)
{
    bool has_network = rx_routing_of(win)->carrier || win->memory.rma;
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_NOTIFICATION);
    rx_status status = RX_OK;
    /* A thread that stayed on after a short absence would always be first to the next message. */
    rx_thread_stand_down();
    while (!status && value_of(win, index, false) < value)
        status = has_network ? rx_waiter_pause(&waiter) : rx_waiter_pause_briefly(&waiter);
    rx_window_tick_seldom(win, &win->ticks);
    return status;
}

/* This and the next pass a value other than 0 from one rank to another, through a word of the
 * state's `exchange`. */
static rx_status tell(rx_window *win, int64_t rank, int place, uint64_t value)
{
    RX_ASSERT(value && place < RX_BARRIER_ROUNDS);
    rx_peer *peer = rx_peer_at(win, (int)rank);
    if (!peer)
        return rx_window_break(win, (int)rank, RX_ERR_MEMORY);
    size_t word = RX_WORD(exchange) + (size_t)place * sizeof(rx_word);
    return rx_sync_of(peer)->notify(peer, word, value);
}

static rx_status hear(rx_window *win, int64_t rank, int place, uint64_t *value)
{
    uint64_t *read = &rx_epochs_of(win)->counters->read[place];
    const rx_word *word = &win->memory.state->exchange[place];
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_waiter_for(win, (int)rank, RX_FOR_ARRIVAL);
         !status && *word == *read;)
        status = rx_waiter_pause(&waiter);
    *value = *word - *read;
    *read += *value;
    return status;
}

/* Finds the least and the greatest of the ranks' values by dissemination: in each round a rank
 * tells the one at twice the last distance. */
static rx_status find_extremes(rx_window *win, uint32_t *least, uint32_t *most)
{
    rx_status status = RX_OK;
    for (int64_t round = 0, step = 1; !status && step < win->size; round++, step *= 2) {
        uint64_t heard = 1;
        status = tell(win, (win->rank + step) % win->size, (int)round,
                      ((uint64_t)*most << 32 | *least) + 1);
        if (!status)
            status = hear(win, (win->rank - step + win->size) % win->size, (int)round, &heard);
        *least = (uint32_t)rx_min(*least, (uint32_t)(heard - 1));
        *most = (uint32_t)rx_max(*most, (heard - 1) >> 32);
    }
    return status;
}

/* Tells every rank the count of every other. The state has words for RX_BARRIER_ROUNDS senders at a
 * time. Each turn starts with a barrier, which shows that all ranks have emptied those words. */
static rx_status gather_counts(rx_window *win, uint32_t own)
{
    rx_status status = RX_OK;
    for (int64_t first = 0; !status && first < win->size; first += RX_BARRIER_ROUNDS) {
        int64_t end = (int64_t)rx_min((uint64_t)first + RX_BARRIER_ROUNDS, (uint64_t)win->size);
        status = rx_barrier(win);
        for (int rank = 0; !status && win->rank >= first && win->rank < end && rank < win->size;
             rank++)
            status = tell(win, rank, (int)(win->rank - first), own + UINT64_C(1));
        for (int64_t rank = first; !status && rank < end; rank++) {
            uint64_t heard;
            status = hear(win, rank, (int)(rank - first), &heard);
            rx_epochs_of(win)->counters->by_rank[rank] = (int)(heard - 1);
        }
    }
    return status;
}

static rx_status allocate(rx_window *win)
{
    struct rx_counters *self = calloc(1, sizeof *self + win->counter_room * sizeof(rx_word) +
                                             (size_t)win->size * sizeof(int));
    if (!self)
        return rx_window_break(win, win->rank, RX_ERR_MEMORY);
    self->by_rank = (int *)(self->zeros + win->counter_room);
    rx_epochs_of(win)->counters = self;
    return RX_OK;
}

/* Finding the extremes acts as a barrier: no rank has them before all have come, with their
 * notifications complete. The last barrier keeps new notifications back until all counters are
 * zero. */
static rx_status set_counters(rx_window *win, int64_t count, uint32_t *most)
{
    uint32_t own = *most = (uint32_t)rx_min((uint64_t)count, win->counter_room + UINT64_C(1));
    uint32_t least = own;
    rx_status status = rx_epochs_of(win)->counters ? RX_OK : allocate(win);
    status = status ? status : rx_route_complete_all(win, RX_REMOTE);
    status = status ? status : find_extremes(win, &least, most);
    if (!status && *most <= win->counter_room) {
        struct rx_counters *self = rx_epochs_of(win)->counters;
        for (uint32_t index = 0; index < own; index++)
            self->zeros[index] = sum_of(win, index);
        status = least == *most ? RX_OK : gather_counts(win, own);
        self->common = least == *most ? (int)own : -1;
    }
    return status ? status : rx_barrier(win);
}

rx_status rx_counters_run(const rx_call *call)
{
    rx_window *win = rx_window_of(call->ompi_win);
    int64_t value = call->result.count;
    uint32_t most = 0;
    rx_status status;
    rx_calling(call->name);
    if (call->action == RX_DO_SET_COUNTERS)
        status = set_counters(win, value, &most);
    else if (call->action == RX_DO_AWAIT_COUNTER)
        status = await_counter(win, rx_notified_index(call->notifies), value);
    else
        status = read_counter(win, call);
    RX_ORDER_AFTER_SYNC();
    if (!status && most > win->counter_room)
        return rx_fail(win, RX_ERR_ARGUMENT, call->name,
                       "this rank asks for %" PRId64
                       " counters, and each must ask for 0 to %u. For "
                       "more, create the window with the info key rdmax_max_num_notify",
                       value, win->counter_room);
    return rx_window_conclude(win, call->name, status);
}
