/* The biased lock between a program without threads and one other thread. */
#include "core/threads/biased.h"

#include <pthread.h>
#include <sched.h>

#include "unit/check.h"

enum {
    CLAIMS = 5000
};

/* Plain, so that ThreadSanitizer sees a missing order, and in two halves that must stay equal. */
static volatile uint64_t halves[2];
static unsigned chores_given, chores_run;
static bool chore_is_out;
static _Atomic bool is_over;

static void add_to_both(void)
{
    uint64_t first = halves[0];
    CHECK_EQUAL(halves[1], first);
    halves[0] = first + 1;
    for (volatile int delay = 0; delay < 20; delay++)
        continue;
    halves[1] = first + 1;
}

static void run_chore(rx_program_callback *chore)
{
    (void)chore;
    CHECK(!rx_on_progress_thread());
    chores_run++;
    chore_is_out = false;
}

static void *claim_often(void *unused)
{
    static rx_program_callback chore = {.run = run_chore};
    CHECK(rx_biased_is_possible());
    rx_biased_prepare();
    for (int claims = 0; claims < CLAIMS; sched_yield()) {
        if (!rx_biased_try_take())
            continue;
        CHECK(rx_on_progress_thread());
        add_to_both();
        if (!chore_is_out) {
            chore_is_out = true;
            chores_given++;
            rx_biased_run_in_program(&chore);
        }
        claims++;
        rx_biased_release();
    }
    is_over = true;
    return unused;
}

static void enter_twice(void)
{
    RX_EXCLUDE_THREAD();
    CHECK(!chore_is_out);
    {
        bool nested = rx_biased_enter();
        rx_biased_leave(&nested);
    }
    add_to_both();
}

static void each_excludes_the_other(void)
{
    pthread_t thread;
    uint64_t entries = 1;
    CHECK(!pthread_create(&thread, NULL, claim_often, NULL));
    for (; !is_over; entries++) {
        enter_twice();
        if (entries % 16 == 0)
            sched_yield();
    }
    pthread_join(thread, NULL);
    enter_twice();
    CHECK_EQUAL(halves[1], entries + CLAIMS);
    CHECK(chores_given > 0);
    CHECK_EQUAL(chores_run, chores_given);
}

int main(void)
{
    RUN(each_excludes_the_other);
    return passed();
}
