/* A wait for pending operations covers all that had begun, and ends though others keep beginning.
 */
#include "core/threads/pending.h"

#include "check.h"

enum {
    OPERATIONS = 6,
    WAITERS = 3
};

typedef struct {
    bool half;
    unsigned began;
} operation;

typedef struct {
    rx_pending_mark mark;
    unsigned began;
} waiter;

/* Each operation that ends is replaced at once, so the count is never zero. */
static void waits_end_after_what_they_cover(void)
{
    rx_pending pending = {0};
    operation operations[OPERATIONS];
    waiter waiters[WAITERS];
    for (int i = 0; i < OPERATIONS; i++)
        operations[i] = (operation){rx_pending_add(&pending), 0};
    for (int i = 0; i < WAITERS; i++)
        waiters[i] = (waiter){rx_pending_now(&pending), 1};
    for (unsigned time = 2; time < 20000; time++) {
        if (one_in(2)) {
            operation *ending = &operations[random_below(OPERATIONS)];
            operation next = {rx_pending_add(&pending), time};
            rx_pending_drop(&pending, ending->half);
            *ending = next;
            continue;
        }
        waiter *self = &waiters[random_below(WAITERS)];
        CHECK(time - self->began < 2000);
        if (!rx_pending_has_passed(&pending, &self->mark))
            continue;
        for (int i = 0; i < OPERATIONS; i++)
            CHECK(operations[i].began > self->began);
        *self = (waiter){rx_pending_now(&pending), time};
    }
    CHECK(!rx_pending_is_empty(&pending));
}

int main(void)
{
    REPEAT(waits_end_after_what_they_cover, 50);
    return passed();
}
