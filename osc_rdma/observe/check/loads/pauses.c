#include "observe/check/loads/pauses.h"

#include <time.h>

#include "core/clock.h"
#include "observe/check/own.h"
#include "setup/settings.h"

enum {
    PLACES = 1 << 14,
    NAP_NANOSECONDS = 200000,
    ACCESS_PAUSES = 3, /* an access must outlast the pauses of the calls that it may race with */
    FIRST_PAUSES = 200,
    SHARE_OF_TIME = 8 /* after the first ones, pauses take one part in so many */
};

typedef enum {
    NOBODY_HELD,
    ACCESS_IN_USE, /* it is being written or copied */
    ONE_HELD
} holding;

static struct {
    uint64_t length, start; /* in nanoseconds; no length means no pauses */
    rx_word spent;
    _Atomic holding holding;
    rx_hit access;
    _Atomic bool has_paused[PLACES]; /* by a hash of the place */
} self;

void rx_pauses_start(void)
{
    if (ompi_mpi_thread_provided != MPI_THREAD_SINGLE && rx_settings.check_pause > 0)
        self.length = (uint64_t)rx_settings.check_pause * 1000000;
    self.start = rx_nanoseconds();
}

void rx_pauses_stop(void)
{
    self.length = 0;
}

static bool change(holding from, holding to)
{
    return atomic_compare_exchange_strong(&self.holding, &from, to);
}

static bool is_affordable(void)
{
    return self.length && self.spent < FIRST_PAUSES * self.length +
                                           (rx_nanoseconds() - self.start) / SHARE_OF_TIME;
}

static bool is_new(uint64_t place)
{
    return !atomic_exchange(&self.has_paused[rx_mix(place) % PLACES], true);
}

static void sleep_for(uint64_t nanoseconds, bool until_one_is_held)
{
    uint64_t start = rx_nanoseconds(), slept = 0;
    for (; slept < nanoseconds; slept = rx_nanoseconds() - start) {
        if (until_one_is_held && self.holding != NOBODY_HELD)
            break;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
    self.spent += slept;
}

void rx_pause_at_access(const rx_hit *hit)
{
    if (!is_affordable() || !change(NOBODY_HELD, ACCESS_IN_USE))
        return;
    if (!is_new(rx_hash(0, &hit->stack, sizeof hit->stack))) {
        self.holding = NOBODY_HELD;
        return;
    }
    self.access = *hit;
    self.holding = ONE_HELD;
    sleep_for(ACCESS_PAUSES * self.length, false);
    for (unsigned turns = 0; !change(ONE_HELD, NOBODY_HELD);)
        rx_relax(&turns);
}

bool rx_paused_access(rx_hit *hit)
{
    if (!change(ONE_HELD, ACCESS_IN_USE))
        return false;
    *hit = self.access;
    self.holding = ONE_HELD;
    return true;
}

void rx_pause_before_call(void)
{
    RX_ASSERT_OUTSIDE(RX_IN_CHECKER);
    if (!is_affordable() || self.holding != NOBODY_HELD)
        return;
    rx_check_enter();
    bool is_due = rx_checked_windows && is_new(rx_site_here("a call"));
    rx_check_leave();
    if (is_due)
        sleep_for(self.length, true);
}
