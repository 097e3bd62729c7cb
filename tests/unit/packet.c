/* The pool never gives one packet to two holders. */
#include "core/wire/packet.h"

#include "check.h"

enum {
    THREADS = 4,
    MOST_HELD = 20
};

static void hold_and_return(unsigned thread)
{
    unsigned char *packets[MOST_HELD];
    for (int round = 0; round < 500; round++) {
        size_t count = random_between(1, MOST_HELD);
        for (size_t i = 0; i < count; i++) {
            packets[i] = rx_packet_new();
            CHECK(packets[i] && rx_address(packets[i]) % RX_CACHE_LINE == 0);
            packets[i][0] = packets[i][RX_PACKET_BYTES - 1] = thread * MOST_HELD + i;
        }
        for (size_t i = 0; i < count; i++) {
            CHECK_EQUAL(packets[i][0], thread * MOST_HELD + i);
            CHECK_EQUAL(packets[i][RX_PACKET_BYTES - 1], thread * MOST_HELD + i);
            rx_packet_free(packets[i]);
        }
    }
}

static void packets_are_distinct_between_threads(void)
{
    run_threads(THREADS, hold_and_return);
    rx_packet_trim();
}

static void a_freed_packet_is_used_again(void)
{
    unsigned char *packet = rx_packet_new();
    uint64_t address = rx_address(packet);
    rx_packet_free(packet);
    rx_packet_free(NULL);
    packet = rx_packet_new();
    CHECK_EQUAL(rx_address(packet), address);
    rx_packet_free(packet);
    rx_packet_trim();
}

static void many_small_wishes_get_small_packets(void)
{
    unsigned char *packets[MOST_HELD];
    size_t total = 0;
    for (int i = 0; i < MOST_HELD; i++) {
        packets[i] = rx_packet_for(100);
        CHECK(packets[i] && rx_packet_size(packets[i]) >= 100);
        packets[i][rx_packet_size(packets[i]) - 1] = 1;
        total += rx_packet_size(packets[i]);
    }
    CHECK(total < MOST_HELD / 2 * (size_t)RX_PACKET_BYTES);
    for (int i = 0; i < MOST_HELD; i++)
        rx_packet_free(packets[i]);
    unsigned char *alone = rx_packet_for(100);
    CHECK_EQUAL(rx_packet_size(alone), RX_PACKET_BYTES);
    rx_packet_free(alone);
    rx_packet_trim();
}

static void a_shared_packet_lasts_until_its_last_holder(void)
{
    for (int round = 0; round < 2; round++) {
        unsigned char *packet = rx_packet_new();
        rx_packet_share(packet);
        rx_packet_free(packet);
        unsigned char *other = rx_packet_new();
        CHECK(other != packet);
        rx_packet_free(other);
        rx_packet_free(packet);
        CHECK(rx_packet_new() == packet);
        rx_packet_free(packet);
    }
    rx_packet_trim();
}

int main(void)
{
    RUN(packets_are_distinct_between_threads);
    RUN(a_freed_packet_is_used_again);
    RUN(many_small_wishes_get_small_packets);
    RUN(a_shared_packet_lasts_until_its_last_holder);
    return passed();
}
