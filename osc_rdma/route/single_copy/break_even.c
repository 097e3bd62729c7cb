#include "route/single_copy/break_even.h"

#include "route/single_copy/cross.h"
#include "route/single_copy/outbox.h"

enum {
    LEAST_BYTES = 8 * 1024, /* the break-even lies between these */
    MOST_BYTES = 256 * 1024,
    KERNEL_BYTES_IN_A_NANOSECOND = 40,
    TRIES = 3,
    USES_BETWEEN_TIMINGS = 512
};

/* A broken window may deliver a result late, so this is never freed. One thread at a time has it.
 */
static unsigned char scratch[LEAST_BYTES];
static atomic_flag is_timing = ATOMIC_FLAG_INIT;

/* These two ignore a failure, since the operation itself is about to meet it. */
static void get_by_inbox(rx_channel *channel, uint64_t offset)
{
    const rx_op get = {.code = RX_GET,
                       .fetches = true,
                       .bytes = sizeof scratch,
                       .target.address = offset,
                       .low = offset,
                       .high = offset + sizeof scratch,
                       .sink.address = rx_address(scratch)};
    if (!rx_channel_submit(channel, &get))
        (void)rx_outbox_reach(channel, &channel->goal[RX_LOCAL]);
}

static void call_kernel(rx_channel *channel, uint64_t offset)
{
    (void)rx_cross_copy_window(channel->peer, false, rx_address(scratch), offset, 1);
}

static uint64_t least_time(void (*way)(rx_channel *, uint64_t), rx_channel *channel,
                           uint64_t offset)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t start = rx_nanoseconds();
        way(channel, offset);
        least = rx_min(least, rx_nanoseconds() - start);
    }
    return least;
}

/* In a long transfer the two ranks work at once, so each part takes half of its round trip. */
static uint64_t find_break_even(rx_channel *channel, uint64_t offset)
{
    RX_ASSERT(!channel->peer->on_device);
    uint64_t part_by_inbox = least_time(get_by_inbox, channel, offset) / 2;
    uint64_t part_by_kernel = sizeof scratch / KERNEL_BYTES_IN_A_NANOSECOND;
    if (part_by_inbox <= part_by_kernel)
        return MOST_BYTES;
    return least_time(call_kernel, channel, offset) * sizeof scratch /
           (part_by_inbox - part_by_kernel);
}

bool rx_kernel_is_faster(rx_channel *channel, const rx_op *op)
{
    if (op->bytes < LEAST_BYTES || op->bytes >= MOST_BYTES)
        return op->bytes >= MOST_BYTES;
    rx_break_even *known = rx_outbox_break_even(channel);
    if (rx_tally(&known->uses, 1) % USES_BETWEEN_TIMINGS == 1 &&
        !atomic_flag_test_and_set(&is_timing)) {
        rx_set(&known->bytes, find_break_even(channel, op->target.address));
        atomic_flag_clear(&is_timing);
    }
    return op->bytes >= atomic_load_explicit(&known->bytes, memory_order_relaxed);
}
