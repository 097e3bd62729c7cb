/* Fibers keep their place and their stack: nested, side by side, and from thread to thread. */
#include "core/fiber.h"

#include <string.h>

#include "check.h"

typedef struct {
    unsigned yields, done;
} work;

static void count(void *argument)
{
    work *self = argument;
    unsigned char kept[4096];
    memset(kept, (int)self->yields, sizeof kept);
    for (; self->done < self->yields; self->done++) {
        CHECK(rx_fiber_is_running());
        rx_fiber_yield();
        CHECK_EQUAL(kept[random_below(sizeof kept)], self->yields);
    }
}

static void several_take_turns(void)
{
    enum {
        FIBERS = 5
    };
    work works[FIBERS];
    rx_fiber *fibers[FIBERS];
    for (unsigned i = 0; i < FIBERS; i++) {
        works[i] = (work){i, 0};
        fibers[i] = rx_fiber_new(count, &works[i]);
    }
    for (unsigned turn = 0; turn < FIBERS; turn++) {
        for (unsigned i = turn; i < FIBERS; i++) {
            CHECK_EQUAL(rx_fiber_resume(fibers[i]), i == turn);
            CHECK_EQUAL(works[i].done, turn);
        }
    }
}

static void take_turns_inside(void *finished)
{
    several_take_turns();
    CHECK(rx_fiber_is_running());
    rx_fiber_yield();
    *(bool *)finished = true;
}

static void one_runs_others(void)
{
    bool finished = false;
    rx_fiber *outer = rx_fiber_new(take_turns_inside, &finished);
    CHECK(!rx_fiber_resume(outer) && !finished && !rx_fiber_is_running());
    CHECK(rx_fiber_resume(outer) && finished);
}

static rx_fiber *handed_on;

static void resume_once(unsigned thread)
{
    (void)thread;
    CHECK(!rx_fiber_resume(handed_on) && !rx_fiber_is_running());
}

static void threads_hand_one_on(void)
{
    work shared = {3, 0};
    handed_on = rx_fiber_new(count, &shared);
    for (unsigned i = 0; i < shared.yields; i++)
        run_threads(1, resume_once);
    CHECK(rx_fiber_resume(handed_on));
    CHECK_EQUAL(shared.done, 3);
}

int main(void)
{
    REPEAT(several_take_turns, 3);
    RUN(one_runs_others);
    RUN(threads_hand_one_on);
    rx_fiber_trim();
    return passed();
}
