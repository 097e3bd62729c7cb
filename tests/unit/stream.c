/* Numbered messages reach their consumer once each, whole and in order. */
#include "core/wire/stream.h"

#include <string.h>

#include "check.h"

enum {
    LONGEST = 40
};

static rx_stream stream;
static struct {
    uint32_t next;
    _Atomic int inside;
    unsigned stall_one_in; /* 0: never */
    unsigned nested_offers;
} consumer;

/* A message's length and bytes follow from its number. */
static size_t compose(uint32_t number, unsigned char message[LONGEST])
{
    memset(message, (int)(number % 251), LONGEST);
    return number % LONGEST;
}

static rx_status offer(uint32_t number)
{
    unsigned char message[LONGEST];
    rx_status status = rx_stream_push(&stream, number, message, compose(number, message));
    explicit_bzero(message, sizeof message); /* a BTL's buffer lasts only for the call */
    return status;
}

static bool consume(void *context, const void *message, size_t length)
{
    unsigned char wanted[LONGEST];
    CHECK(context == &consumer && ++consumer.inside == 1);
    CHECK_EQUAL(length, compose(consumer.next, wanted));
    CHECK_BYTES(message, wanted, length);
    for (; consumer.nested_offers; consumer.nested_offers--) {
        CHECK_EQUAL(offer(consumer.next + consumer.nested_offers), RX_OK);
        CHECK_EQUAL(offer(consumer.next), RX_ERR_MALFORMED);
        CHECK(!rx_stream_resume(&stream));
    }
    bool stalls = consumer.stall_one_in && one_in(consumer.stall_one_in);
    consumer.next += !stalls;
    consumer.inside--;
    return !stalls;
}

static void open_stream(uint32_t first, unsigned stall_one_in)
{
    stream = (rx_stream){.consume = consume, .context = &consumer, .expected = first};
    consumer.next = first;
    consumer.stall_one_in = stall_one_in;
}

static void resume_until_it_runs(void)
{
    for (int tries = 0; !rx_stream_resume(&stream); tries++)
        CHECK(tries < 100000);
}

static void shuffled_messages_come_in_order_across_the_wrap(void)
{
    enum {
        COUNT = 60
    };
    uint32_t first = one_in(2) ? 0 : UINT32_MAX - (uint32_t)random_below(COUNT), order[COUNT] = {0};
    uint32_t reach = (uint32_t)random_between(1, COUNT);
    open_stream(first, one_in(2) ? 0 : 3);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t other = i - (uint32_t)random_below(rx_min(i + 1, reach));
        order[i] = order[other];
        order[other] = first + i;
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        CHECK_EQUAL(offer(order[i]), RX_OK);
        CHECK_EQUAL(offer(order[random_below(i + 1)]), RX_ERR_MALFORMED);
        if (consumer.stall_one_in && one_in(3))
            rx_stream_resume(&stream);
    }
    if (consumer.stall_one_in)
        resume_until_it_runs();
    CHECK_EQUAL(consumer.next, first + COUNT);
    CHECK(!stream.first);
}

static void a_stalled_stream_waits_to_be_resumed(void)
{
    open_stream(0, 1);
    CHECK(offer(0) == RX_OK && !rx_stream_resume(&stream));
    consumer.stall_one_in = 0;
    CHECK(offer(1) == RX_OK && consumer.next == 0);
    CHECK(rx_stream_resume(&stream) && consumer.next == 2);
}

static void messages_that_arrive_inside_the_consumer_follow_it(void)
{
    open_stream(0, 0);
    consumer.nested_offers = 3;
    CHECK(offer(0) == RX_OK && consumer.next == 4);

    CHECK_EQUAL(offer(5), RX_OK);
    consumer.stall_one_in = 1;
    CHECK_EQUAL(offer(4), RX_OK);
    consumer.stall_one_in = 0;
    CHECK(rx_stream_resume(&stream) && consumer.next == 6);
}

static void clearing_drops_what_is_parked(void)
{
    open_stream(0, 0);
    CHECK(offer(1) == RX_OK && offer(2) == RX_OK);
    rx_stream_clear(&stream);
    CHECK(offer(0) == RX_OK && consumer.next == 1);
}

enum {
    THREADS = 4,
    MESSAGES = 40000
};
static _Atomic uint32_t unsent;

static void offer_the_next(unsigned thread)
{
    (void)thread;
    for (uint32_t number = unsent++; number < MESSAGES; number = unsent++) {
        CHECK_EQUAL(offer(number), RX_OK);
        if (consumer.stall_one_in)
            rx_stream_resume(&stream);
    }
}

static void threads_deliver_one_message_at_a_time(void)
{
    open_stream(0, one_in(2) ? 0 : 10);
    unsent = 0;
    run_threads(THREADS, offer_the_next);
    if (consumer.stall_one_in)
        resume_until_it_runs();
    CHECK_EQUAL(consumer.next, MESSAGES);
}

int main(void)
{
    REPEAT(shuffled_messages_come_in_order_across_the_wrap, 1000);
    RUN(a_stalled_stream_waits_to_be_resumed);
    for (int threaded = 0; threaded < 2; threaded++) {
        rx_threaded = threaded;
        RUN(messages_that_arrive_inside_the_consumer_follow_it);
    }
    RUN(clearing_drops_what_is_parked);
    REPEAT(threads_deliver_one_message_at_a_time, 6);
    return passed();
}
