#include "progress/pace.h"

#include "progress/times.h"

void rx_pace_note_traffic(rx_pace *self, uint64_t now)
{
    rx_set(&self->traffic, now);
}

bool rx_pace_is_hot(const rx_pace *self, uint64_t now)
{
    return now < self->traffic + RX_HOT_TIME;
}

/* Counts a streak of passes that are `close` together. A long gap only halves it, since a wait has
 * interruptions too. */
static bool extend(rx_word *streak, bool close)
{
    uint64_t length = close ? rx_min(*streak + 1, UINT64_C(2) * RX_STREAK) : *streak / 2;
    rx_set(streak, length);
    return close && length >= RX_STREAK;
}

rx_pass rx_pace_enter(rx_pace *self, uint64_t now)
{
    uint64_t left = self->left;
    bool waits = extend(&self->waiting, now < left + RX_WAIT_GAP);
    rx_pass pass = {.is_polling = extend(&self->polling, now < left + RX_POLL_GAP)};
    if (rx_pace_is_hot(self, now))
        pass.looks = waits ? RX_HOT_LOOKS : 1;
    else
        pass.looks = now >= self->looked + RX_QUIET_LOOK_TIME;
    if (pass.looks)
        rx_set(&self->looked, now);
    rx_pace_leave(self, now);
    return pass;
}

void rx_pace_leave(rx_pace *self, uint64_t now)
{
    rx_set(&self->left, now);
}

static bool is_back_soon(uint64_t last, uint64_t now)
{
    return last && now < last + RX_WORTHWHILE_ABSENCE;
}

static bool are_awaited_at_once(const rx_launches *self)
{
    return self->quick_returns >= RX_QUICK_RETURNS;
}

bool rx_launches_begin(rx_launches *self, uint64_t now)
{
    uint64_t last = self->last;
    rx_set(&self->last, 0);
    rx_set(&self->run, is_back_soon(last, now) ? self->run + 1 : 0);
    if (last && !self->run)
        rx_set(&self->quick_returns, 0);
    return last;
}

bool rx_launches_are_a_burst(const rx_launches *self)
{
    return self->run >= (are_awaited_at_once(self) ? 1 : RX_SHORTEST_BURST - 1);
}

rx_hand_over_time rx_launches_end(rx_launches *self, uint64_t now)
{
    rx_set(&self->last, now);
    if (are_awaited_at_once(self))
        return RX_HAND_OVER_NEVER;
    return rx_launches_are_a_burst(self) ? RX_HAND_OVER_LATER : RX_HAND_OVER_NOW;
}

void rx_launches_note_delay(rx_launches *self, uint64_t nanoseconds)
{
    uint64_t last = self->last;
    if (last)
        rx_set(&self->last, last + nanoseconds);
}

void rx_launches_note_pass(rx_launches *self, uint64_t begin, uint64_t end)
{
    if (is_back_soon(self->last, begin))
        rx_set(&self->last, end);
}

void rx_launches_note_return(rx_launches *self, uint64_t now)
{
    uint64_t last = self->last;
    if (!last)
        return;
    rx_set(&self->last, 0);
    rx_set(&self->quick_returns, is_back_soon(last, now) ? self->quick_returns + 1 : 0);
}

uint64_t rx_pace_poll_interval(uint64_t since_last_message)
{
    return rx_max(RX_POLL_TIME, rx_min(since_last_message / RX_QUIET_SHARE, RX_QUIET_POLL_TIME));
}
