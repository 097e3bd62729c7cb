/* The queue of deferred work, changed from outside, from inside an item and from threads. */
#include "progress/defer.h"

#include <sched.h>
#include <string.h>

#include "check.h"
#include "core/threads/mutex.h"

/* Each task is its own owner. */
typedef struct task {
    char name;
    int turns; /* until it is done */
    rx_work_state until_then;
    struct task *adds, *cancels; /* in its first turn */
    int discards;
} task;

static char trace[64];

static void discard_task(void *argument)
{
    ((task *)argument)->discards++;
}

static void add(task *added);

static rx_work_state run_task(void *argument)
{
    task *self = argument;
    CHECK(strlen(trace) + 1 < sizeof trace);
    trace[strlen(trace)] = self->name;
    CHECK_EQUAL(rx_defer_run(), 0); /* posting to a BTL may call progress again */
    if (self->adds)
        add(self->adds);
    if (self->cancels)
        rx_defer_cancel(self->cancels);
    self->adds = self->cancels = NULL;
    return --self->turns ? self->until_then : RX_WORK_DONE;
}

static void add(task *added)
{
    CHECK_EQUAL(rx_defer(added, run_task, added, discard_task), RX_OK);
}

static task new_task(char name, int turns)
{
    return (task){.name = name, .turns = turns, .until_then = RX_WORK_IDLE};
}

/* Whether these tasks, and no others, ran in this order in the next passes. */
static bool passes_run(int passes, const char *names)
{
    memset(trace, 0, sizeof trace);
    while (passes--)
        rx_defer_run();
    note("the queue ran '%s'", trace);
    return strcmp(trace, names) == 0;
}

static void parked_items_take_turns(void)
{
    task a = new_task('a', 3), b = new_task('b', 9), c = new_task('c', 2), d = new_task('d', 4);
    a.until_then = b.until_then = c.until_then = RX_WORK_PARKED;
    add(&a);
    add(&b);
    add(&c);
    add(&d);
    CHECK(passes_run(1, "abcd"));
    CHECK(passes_run(4, "adbdcda"));
    rx_defer_cancel(&b);
    CHECK(b.discards == 1 && passes_run(2, ""));
}

static int errands;

/* The queue goes on while it waits. */
static void run_blocking_work(void *waited_for)
{
    add(waited_for);
    while (((task *)waited_for)->turns)
        rx_defer_run();
    errands++;
}

static rx_work_state ask_for_errand(void *waited_for)
{
    return rx_defer_blocking_work(run_blocking_work, waited_for) ? RX_WORK_DONE : RX_WORK_IDLE;
}

static void errands_run_only_where_they_may_wait(void)
{
    task a = new_task('a', 2), b = new_task('b', 2);
    errands = 0;
    CHECK(passes_run(1, ""));
    CHECK_EQUAL(rx_defer(&errands, ask_for_errand, &a, NULL), RX_OK);
    CHECK_EQUAL(rx_defer(&errands, ask_for_errand, &b, NULL), RX_OK);
    rx_defer_run();
    rx_defer_bar_blocking_work(1);
    rx_defer_run_with_blocking_work();
    rx_defer_bar_blocking_work(-1);
    CHECK_EQUAL(errands, 0);
    for (int pass = 1; pass <= 2; pass++) {
        rx_defer_run_with_blocking_work();
        CHECK_EQUAL(errands, pass);
    }
    CHECK(strcmp(trace, "aabb") == 0);
}

static void items_run_oldest_first_until_done(void)
{
    task a = new_task('a', 3), b = new_task('b', 1), c = new_task('c', 2), d = new_task('d', 1);
    add(&a);
    add(&b);
    add(&c);
    CHECK(passes_run(1, "abc"));
    add(&d);
    CHECK(passes_run(5, "acda"));
    CHECK_EQUAL(a.discards + b.discards + c.discards + d.discards, 0);
}

static void idle_items_are_not_counted_as_progress(void)
{
    task idle = new_task('i', 2), busy = new_task('b', 2);
    busy.until_then = RX_WORK_BUSY;
    add(&idle);
    add(&busy);
    CHECK_EQUAL(rx_defer_run(), 1);
    CHECK_EQUAL(rx_defer_run(), 2);
    CHECK_EQUAL(rx_defer_run(), 0);
}

static void cancelling_discards_one_owner_s_items_old_and_new(void)
{
    task a = new_task('a', 9), b = new_task('b', 2);
    add(&a);
    add(&b);
    CHECK(passes_run(1, "ab"));
    add(&a);
    CHECK_EQUAL(rx_defer(&a, run_task, &a, NULL), RX_OK);
    rx_defer_cancel(&a);
    CHECK_EQUAL(a.discards, 2);
    CHECK(passes_run(3, "b") && b.discards == 0);
}

static void an_item_may_add_another(void)
{
    task a = new_task('a', 1), b = new_task('b', 1), c = new_task('c', 2);
    a.adds = &c;
    add(&a);
    add(&b);
    CHECK(passes_run(4, "abcc"));
}

static void an_item_may_cancel_an_earlier_a_later_or_a_new_one(void)
{
    task a = new_task('a', 9), b = new_task('b', 1), c = new_task('c', 1), d = new_task('d', 9);
    task e = new_task('e', 1), f = new_task('f', 9);
    b.cancels = &a;
    c.cancels = &d;
    e.adds = e.cancels = &f;
    task *const tasks[] = {&a, &b, &c, &d, &e};
    for (size_t i = 0; i < RX_COUNT_OF(tasks); i++)
        add(tasks[i]);
    CHECK(passes_run(3, "abce"));
    CHECK(a.discards == 1 && d.discards == 1 && f.discards == 1);
}

static void an_item_may_cancel_itself(void)
{
    task unfinished = new_task('u', 9), finished = new_task('f', 1);
    unfinished.cancels = &unfinished;
    finished.cancels = &finished;
    add(&unfinished);
    add(&finished);
    CHECK(passes_run(3, "uf"));
    CHECK(unfinished.discards == 1 && finished.discards == 0);
}

static _Atomic bool queued;
static _Atomic int owed, serving_turns;

static rx_work_state pay_one(void *argument)
{
    (void)argument;
    serving_turns++;
    queued = false;
    return owed > 0 && --owed > 0 ? rx_defer_again(&queued) : RX_WORK_DONE;
}

static void owe_one(void)
{
    owed++;
    CHECK_EQUAL(rx_defer_once(&queued, &owed, pay_one, NULL), RX_OK);
}

static void repeated_requests_share_one_item(void)
{
    serving_turns = 0;
    for (int i = 0; i < 3; i++)
        owe_one();
    for (int pass = 1; pass <= 5; pass++) {
        rx_defer_run();
        CHECK_EQUAL(serving_turns, rx_min(pass, 3));
    }
    CHECK(owed == 0 && !queued);
}

enum {
    THREADS = 4,
    THREAD_ROUNDS = 5000
};

static void owe_and_run(unsigned thread)
{
    (void)thread;
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        owe_one();
        rx_defer_run();
    }
}

static void no_request_is_lost_between_threads(void)
{
    run_threads(THREADS, owe_and_run);
    for (int pass = 0; pass < THREADS * THREAD_ROUNDS + 1; pass++)
        rx_defer_run();
    CHECK(owed == 0 && !queued);
}

typedef struct {
    _Atomic bool open;
    _Atomic int ended;
} account;

static account accounts[THREADS];
static _Atomic int running_items;

static void end_item(void *argument)
{
    ((account *)argument)->ended++;
}

static rx_work_state end_some_time(void *argument)
{
    account *owner = argument;
    CHECK_EQUAL(++running_items, 1);
    if (one_in(200))
        sched_yield();
    bool done = one_in(2);
    owner->ended += done;
    CHECK(owner->open);
    running_items--;
    return done ? RX_WORK_DONE : RX_WORK_BUSY;
}

static void add_run_and_cancel(unsigned thread)
{
    account *own = &accounts[thread];
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        int count = (int)random_between(1, 4);
        own->ended = 0;
        own->open = true;
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(rx_defer(own, end_some_time, own, end_item), RX_OK);
        for (uint64_t passes = random_below(3); passes; passes--)
            rx_defer_run();
        rx_defer_cancel(own);
        own->open = false;
        CHECK_EQUAL(own->ended, count);
    }
}

static void threads_run_one_at_a_time_and_cancelling_waits(void)
{
    run_threads(THREADS, add_run_and_cancel);
    CHECK_EQUAL(rx_defer_run(), 0);
}

int main(void)
{
    for (int threaded = 0; threaded < 2; threaded++) {
        rx_threaded = threaded;
        RUN(items_run_oldest_first_until_done);
        RUN(parked_items_take_turns);
        RUN(errands_run_only_where_they_may_wait);
        RUN(idle_items_are_not_counted_as_progress);
        RUN(cancelling_discards_one_owner_s_items_old_and_new);
        RUN(an_item_may_add_another);
        RUN(an_item_may_cancel_an_earlier_a_later_or_a_new_one);
        RUN(an_item_may_cancel_itself);
        RUN(repeated_requests_share_one_item);
        rx_defer_trim();
    }
    REPEAT(no_request_is_lost_between_threads, 5);
    REPEAT(threads_run_one_at_a_time_and_cancelling_waits, 3);
    rx_defer_trim();
    return passed();
}
