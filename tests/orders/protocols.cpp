// The lock-free protocols under the C11 memory model. Each must hold, and must fail with each of
// the faults that it names. All run the product's own code: see check.sh.
#include "c11.hpp"

#include "core/tables/journal.h"
#include "core/threads/lockword.c"
#include "core/threads/mutex.c"
#include "core/threads/pending.h"
#include "progress/defer.h"
#include "progress/times.h"

template <class self, int threads> using protocol = rl::test_suite<self, threads>;

// core/threads/mutex.h, and with it the stripes.
struct mutex : protocol<mutex, 3> {
    rx_mutex guard;
    plain data;
    void thread(unsigned)
    {
        rx_spin_enter(&guard);
        data = data + 1;
        rx_spin_leave(&guard);
    }
};

// core/threads/lockword.h: two writers and a reader of window memory.
struct lock_word : protocol<lock_word, 3> {
    rx_word lock;
    plain data;
    void thread(unsigned index)
    {
        rx_lock_attempt attempt = {index ? RX_LOCK_WRITER : RX_LOCK_READER};
        if (!rx_lock_take_at_once(&lock, attempt.holder)) {
            while (rx_lock_try(&lock, &attempt, 1) != RX_LOCK_TAKE)
                give_way();
        }
        int seen = data;
        if (index)
            data = seen + 1;
        rx_lock_release(&lock, attempt.holder);
    }
};

// core/threads/pending.h: a flush sees the result of an operation that another thread has
// completed.
struct pending : protocol<pending, 3> {
    rx_pending count;
    plain result;
    bool half;
    void before()
    {
        half = rx_pending_add(&count);
    }
    void thread(unsigned index)
    {
        if (index == 0) {
            result = 1;
            rx_pending_drop(&count, half);
            rx_pending_drop(&count, rx_pending_add(&count));
            return;
        }
        for (rx_pending_mark mark = rx_pending_now(&count); !rx_pending_has_passed(&count, &mark);)
            give_way();
        RL_ASSERT(result == 1);
    }
};

// progress/defer.h: running work sees a change, or its maker queues the work again.
static bool queued_again;

rx_status rx_defer_with(rx_permit *, const void *, rx_work *, void *, void (*)(void *))
{
    queued_again = true;
    return RX_OK;
}

struct defer_once : protocol<defer_once, 2> {
    word<bool> queued, change;
    bool seen;
    void before()
    {
        queued = true;
        queued_again = false;
    }
    void thread(unsigned index)
    {
        if (index) {
            change = true;
            rx_defer_once(&queued, nullptr, nullptr, nullptr);
        } else {
            queued = false;
            seen = change;
        }
    }
    void after()
    {
        RL_ASSERT(seen || queued_again);
    }
};

// These stand in for the rest of the product around the functions that they include.
#include "busy_list.hpp"
#include "inbox.hpp"
#include "journal.hpp"
#include "offer.hpp"
#include "publication.hpp"

template <class tested> static bool holds(fault fault, bool quietly)
{
    std::ostream nowhere(nullptr);
    rl::test_params params;
    params.iteration_count = 100000;
    params.progress_stream = &nowhere;
    params.output_stream = quietly ? &nowhere : &std::cout;
    planted = fault;
    return rl::simulate<tested>(params);
}

static int failures;

template <class tested> static void check(const char *name, std::initializer_list<fault> faults)
{
    if (!holds<tested>(NO_FAULT, true)) {
        holds<tested>(NO_FAULT, false);
        printf("FAIL %s\n", name);
        failures++;
    }
    for (fault fault : faults) {
        if (holds<tested>(fault, true)) {
            printf("FAIL %s: planted fault %d went unnoticed\n", name, fault);
            failures++;
        }
    }
}

#define CHECK(tested, ...) check<tested>(#tested, {__VA_ARGS__})

int main()
{
    rx_threaded = true;
    CHECK(mutex, NO_ACQUIRE, NO_RELEASE);
    CHECK(lock_word, NO_ACQUIRE, NO_RELEASE);
    CHECK(pending, NO_ACQUIRE, NO_RELEASE);
    CHECK(defer_once, NO_TOTAL_ORDER);
    CHECK(publication::signals_goals_and_peers, NO_ACQUIRE, NO_RELEASE);
    CHECK(publication::flush, NO_TOTAL_ORDER);
    CHECK(busy_list::work_is_never_lost, NO_TOTAL_ORDER);
    CHECK(inbox::batches_are_served_once, NO_ACQUIRE, NO_RELEASE);
    CHECK(offer::one_side_applies, NO_TOTAL_ORDER);
    CHECK(offer::update_lock, NO_ACQUIRE, NO_RELEASE, NO_TOTAL_ORDER);
    CHECK(journal::a_location_is_whole, NO_ACQUIRE, NO_RELEASE);
    if (!failures)
        puts("ok");
    return failures != 0;
}
