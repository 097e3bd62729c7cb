/* The promises of progress/times.h, on a clock of our own. */
#include "progress/pace.h"

#include "progress/patience.h"
#include "progress/times.h"
#include "unit/check.h"

static const uint64_t START = 1000000000;

static void looks_in_every_pass_after_traffic(void)
{
    rx_pace pace = {0};
    rx_pace_note_traffic(&pace, START);
    for (uint64_t now = START; now < START + RX_HOT_TIME; now += random_between(1, 30000))
        CHECK(rx_pace_enter(&pace, now).looks > 0);
}

static void looks_often_enough_and_no_more_when_quiet(void)
{
    rx_pace pace = {0};
    uint64_t last = START;
    CHECK_EQUAL(rx_pace_enter(&pace, START).looks, 1);
    for (uint64_t now = START; now < 2 * START; now += random_between(1, 5000)) {
        unsigned looks = rx_pace_enter(&pace, now).looks;
        CHECK_EQUAL(looks, now - last >= RX_QUIET_LOOK_TIME);
        last = looks ? now : last;
    }
}

static rx_pass after_passes_at(uint64_t gap)
{
    rx_pace pace = {0};
    rx_pass pass = {0};
    for (uint64_t i = 1; i <= UINT64_C(4) * RX_STREAK; i++) {
        rx_pace_note_traffic(&pace, START + i * gap);
        pass = rx_pace_enter(&pace, START + i * gap);
    }
    return pass;
}

static void tells_a_wait_from_a_probe_between_computations(void)
{
    CHECK_EQUAL(after_passes_at(RX_WAIT_GAP - 1).looks, RX_HOT_LOOKS);
    CHECK_EQUAL(after_passes_at(RX_WAIT_GAP).looks, 1);
    CHECK(after_passes_at(RX_POLL_GAP - 1).is_polling);
    CHECK(!after_passes_at(RX_POLL_GAP).is_polling);
}

static void local_calls_poll_within_the_bound(void)
{
    CHECK_EQUAL(rx_pace_poll_interval(0), RX_POLL_TIME);
    CHECK_EQUAL(rx_pace_poll_interval(UINT64_MAX), RX_QUIET_POLL_TIME);
}

/* One wait, looked at every microsecond. Returns its rings, and gives the time of the first. */
static unsigned wait_for(rx_patience *patience, uint64_t length, rx_server server, uint64_t bytes,
                         uint64_t *first)
{
    static uint64_t now = 1;
    unsigned rings = 0;
    for (uint64_t start = now, last = now; now - start < length; now += 1000) {
        CHECK(now - last <= RX_LONGEST_RING_GAP + 1000);
        if (!rx_patience_is_over(patience, now, bytes))
            continue;
        if (!rings++)
            *first = now - start;
        last = now;
    }
    rx_patience_answered(patience, now, server, bytes);
    return rings;
}

static void rings_after_two_round_trips_of_any_network(void)
{
    rx_patience patience = {0};
    uint64_t trip = 1000 * random_between(RX_SHORTEST_TRIP / 1000, 500), first = 0;
    for (int i = 0; i < 40; i++)
        wait_for(&patience, trip, RX_BY_PROGRAM, 0, &first);
    CHECK_EQUAL(wait_for(&patience, trip, RX_BY_PROGRAM, 0, &first), 0);
    CHECK(wait_for(&patience, 10 * trip, RX_BY_RUNG_THREAD, 0, &first) > 0);
    CHECK(first >= RX_PATIENT_TRIPS * trip && first <= RX_PATIENT_TRIPS * trip + 1000);
}

static void rings_at_once_for_a_target_that_was_away(void)
{
    rx_patience patience = {0};
    uint64_t first = 0;
    for (int i = 0; i < 100; i++)
        wait_for(&patience, 90000, RX_BY_RUNG_THREAD, 0, &first);
    CHECK_EQUAL(first, 0);
    wait_for(&patience, RX_FIRST_TRIP, RX_BY_PROGRAM, 0, &first);
    CHECK_EQUAL(wait_for(&patience, RX_FIRST_TRIP, RX_BY_PROGRAM, 0, &first), 0);
    CHECK_EQUAL(patience.round_trip, RX_FIRST_TRIP);
}

static void allows_for_the_bytes(void)
{
    rx_patience patience = {0};
    uint64_t first = 0, bytes = 1 << 19;
    CHECK_EQUAL(wait_for(&patience, bytes / RX_BYTES_PER_NANOSECOND, RX_BY_PROGRAM, bytes, &first),
                0);
}

static void rings_seldom_in_a_long_wait(void)
{
    rx_patience patience = {0};
    uint64_t first = 0;
    unsigned rings = wait_for(&patience, START, RX_BY_PROGRAM, 0, &first);
    CHECK(rings >= START / RX_LONGEST_RING_GAP && rings <= START / RX_LONGEST_RING_GAP + 10);
    CHECK(patience.round_trip < 2 * RX_FIRST_TRIP);
}

/* The call itself takes long. */
static rx_hand_over_time launch(rx_launches *launches, uint64_t *now)
{
    rx_launches_begin(launches, *now);
    return rx_launches_end(launches, *now += START);
}

static bool launch_and_return(rx_launches *launches, uint64_t *now, uint64_t absence)
{
    bool hands_over = launch(launches, now) == RX_HAND_OVER_NOW;
    rx_launches_note_return(launches, *now += absence);
    rx_launches_note_return(launches, *now += START);
    return hands_over;
}

static void hands_over_only_while_the_program_stays_away(void)
{
    rx_launches launches = {0};
    uint64_t now = START;
    for (int i = 0; i < 3 * RX_QUICK_RETURNS; i++)
        CHECK_EQUAL(launch_and_return(&launches, &now, 1000), i < RX_QUICK_RETURNS);
    CHECK(!launch_and_return(&launches, &now, RX_WORTHWHILE_ABSENCE));
    for (int i = 0; i < 3 * RX_QUICK_RETURNS; i++)
        CHECK(launch_and_return(&launches, &now, i % 2 ? RX_WORTHWHILE_ABSENCE : 1000));
}

static void hands_over_a_burst_once_it_is_over(void)
{
    rx_launches launches = {0};
    uint64_t now = START;
    for (int burst = 0; burst < 3 * RX_QUICK_RETURNS; burst++, now += RX_WORTHWHILE_ABSENCE)
        for (int i = 1; i <= 3 * RX_SHORTEST_BURST; i++)
            CHECK_EQUAL(launch(&launches, &now),
                        i < RX_SHORTEST_BURST ? RX_HAND_OVER_NOW : RX_HAND_OVER_LATER);
}

static void takes_no_work_of_ours_for_an_absence(void)
{
    rx_launches launches = {0};
    uint64_t now = START;
    for (int i = 0; i < 3 * RX_QUICK_RETURNS; i++) {
        CHECK_EQUAL(launch(&launches, &now),
                    i < RX_QUICK_RETURNS ? RX_HAND_OVER_NOW : RX_HAND_OVER_NEVER);
        rx_launches_note_delay(&launches, START);
        now += START;
        rx_launches_note_pass(&launches, now, now + START);
        rx_launches_note_return(&launches, now += START);
    }
}

int main(void)
{
    REPEAT(looks_in_every_pass_after_traffic, 100);
    RUN(looks_often_enough_and_no_more_when_quiet);
    RUN(tells_a_wait_from_a_probe_between_computations);
    RUN(local_calls_poll_within_the_bound);
    REPEAT(rings_after_two_round_trips_of_any_network, 100);
    RUN(rings_at_once_for_a_target_that_was_away);
    RUN(allows_for_the_bytes);
    RUN(rings_seldom_in_a_long_wait);
    RUN(hands_over_only_while_the_program_stays_away);
    RUN(hands_over_a_burst_once_it_is_over);
    RUN(takes_no_work_of_ours_for_an_absence);
    return passed();
}
