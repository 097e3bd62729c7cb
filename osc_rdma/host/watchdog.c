#include "host/watchdog.h"

#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    FEED_NANOSECONDS = 250000,
    BARK_NANOSECONDS = 2 * FEED_NANOSECONDS
};

_Atomic bool rx_watchdog_is_set;
static _Atomic int timer = -1;
static rx_word next_feed;

static bool put_off(void)
{
    struct itimerspec once = {.it_value.tv_nsec = BARK_NANOSECONDS};
    return !timerfd_settime(timer, 0, &once, NULL);
}

void rx_watchdog_feed(uint64_t now)
{
    if (now < atomic_load_explicit(&next_feed, memory_order_relaxed))
        return;
    next_feed = now + FEED_NANOSECONDS;
    put_off();
}

/* Setting the timer also clears its last expiry. */
bool rx_watchdog_await(int bell)
{
    if (timer < 0)
        timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct pollfd either[] = {{bell, POLLIN, 0}, {timer, POLLIN, 0}};
    rx_watchdog_is_set = put_off();
    bool slept = rx_watchdog_is_set && poll(either, RX_COUNT_OF(either), -1) > 0;
    rx_watchdog_is_set = false;
    return slept;
}

void rx_watchdog_forget(void)
{
    if (timer >= 0)
        close(timer);
    timer = -1;
}
