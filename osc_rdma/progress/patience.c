#include "progress/patience.h"

#include "progress/times.h"

static uint64_t round_trip(const rx_patience *self)
{
    return self->round_trip ? self->round_trip : RX_FIRST_TRIP;
}

static uint64_t transfer_time(uint64_t bytes)
{
    return rx_min(bytes / RX_BYTES_PER_NANOSECOND, RX_LONGEST_TRANSFER);
}

/* The estimate falls fast and rises slowly, since a long wait may have been for a lock. A wait that
 * a ring has ended tells nothing about the network. */
void rx_patience_answered(rx_patience *self, uint64_t now, rx_server server, uint64_t bytes)
{
    uint64_t known = round_trip(self), start = self->since + transfer_time(bytes);
    if (self->since && now > start && server == RX_BY_PROGRAM) {
        uint64_t taken = now - start;
        known = taken < known ? (known + taken) / 2 : rx_min(taken, known + known / 8 + 1);
        self->round_trip = (uint32_t)rx_max(rx_min(known, RX_LONGEST_TRIP), RX_SHORTEST_TRIP);
    }
    self->server = (uint8_t)server;
    rx_patience_rest(self);
}

static uint64_t first_wait(const rx_patience *self, uint64_t bytes)
{
    if (self->server == RX_BY_RUNG_THREAD)
        return 0;
    return round_trip(self) * (self->server ? RX_WATCHED_TRIPS : RX_PATIENT_TRIPS) +
           transfer_time(bytes);
}

/* A ring can be lost, or reach a target that is just leaving MPI. So rings are repeated, at growing
 * gaps. */
bool rx_patience_is_over(rx_patience *self, uint64_t now, uint64_t bytes)
{
    if (!self->since) {
        self->since = now;
        self->due = now + first_wait(self, bytes);
        self->rings = 0;
    }
    if (now < self->due)
        return false;
    uint64_t gap = rx_max(now - self->since, round_trip(self) * RX_WATCHED_TRIPS);
    self->due = now + rx_min(gap + transfer_time(bytes), RX_LONGEST_RING_GAP);
    self->rings++;
    return true;
}
