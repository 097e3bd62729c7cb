// The lock-free protocols under the C11 memory model. Each must hold, and must fail with each of
// the faults that it names. The first four run the real code. The rest repeat its accesses and
// orders.
#include "c11.hpp"

#include "core/defer.h"
#include "core/lockword.c"
#include "core/mutex.c"
#include "core/pending.h"

template <class self, int threads> using protocol = rl::test_suite<self, threads>;

static void await(word<uint64_t> &at, uint64_t value, order how)
{
    while (at.load(how) != value)
        give_way();
}

// core/mutex.h, and with it the stripes.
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

// core/lockword.h: two writers and a reader of window memory.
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

// core/pending.h: a flush sees the result of an operation that another thread has completed.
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

// core/defer.h: running work sees a change, or its maker queues the work again.
static bool queued_again;

rx_status rx_defer(const void *, rx_work *, void *, void (*)(void *))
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

// memory/state.h, route/batch/channel.h and window/peer_set.h: whoever sees a signal, a goal or a
// peer also sees what came before it.
struct publication : protocol<publication, 2> {
    rx_word count, goal;
    plain data, result;
    void thread(unsigned index)
    {
        if (index) {
            data = 1;
            atomic_fetch_add(&count, 1);
            result = 1;
            goal.store(1, memory_order_release);
        } else {
            await(count, 1, memory_order_acquire);
            RL_ASSERT(data == 1);
            await(goal, 1, memory_order_acquire);
            RL_ASSERT(result == 1);
        }
    }
};

// epoch/flush.h: of two ranks that each put, flush and get, one sees the other's put.
struct flush : protocol<flush, 2> {
    rx_word memory[2];
    uint64_t got[2];
    void thread(unsigned index)
    {
        memory[index].store(1, memory_order_relaxed);
        atomic_thread_fence(memory_order_seq_cst);
        got[index] = memory[!index].load(memory_order_relaxed);
    }
    void after()
    {
        RL_ASSERT(got[0] || got[1]);
    }
};

// route/busy.h: a peer with work never passes for idle.
struct busy_list : protocol<busy_list, 2> {
    rx_word in_doubt, work;
    bool enlisted, kept;
    void thread(unsigned index)
    {
        if (index) {
            work.store(1, memory_order_release);
            atomic_thread_fence(memory_order_seq_cst);
            enlisted = in_doubt;
        } else {
            in_doubt = 1;
            atomic_thread_fence(memory_order_seq_cst);
            kept = work.load(memory_order_acquire);
        }
    }
    void after()
    {
        RL_ASSERT(enlisted || kept);
    }
};

// route/single_copy/inbox.h: two origins share a slot, and either they or the owner serve a batch.
struct inbox : protocol<inbox, 3> {
    enum {
        FREE,
        FILLING,
        POSTED,
        CLAIMED,
        DONE,
        ROUND = 8
    };
    rx_word slot;
    plain batch;
    void serve(uint64_t seen)
    {
        if (seen % ROUND != POSTED || !slot.swap(&seen, seen - POSTED + CLAIMED))
            return;
        batch = batch + 1;
        slot.store(seen - POSTED + DONE, memory_order_release);
    }
    void thread(unsigned index)
    {
        if (index == 0) {
            serve(slot.load(memory_order_acquire));
            serve(slot.load(memory_order_acquire));
            return;
        }
        uint64_t round;
        while ((round = slot.load(memory_order_relaxed)) % ROUND ||
               !slot.swap(&round, round + FILLING))
            give_way();
        batch = 10 * index;
        slot.store(round + POSTED, memory_order_release);
        serve(round + POSTED);
        await(slot, round + DONE, memory_order_acquire);
        RL_ASSERT(batch == 10 * (int)index + 1);
        slot.store(round + ROUND, memory_order_release);
    }
};

// route/rdma/offer.h: never do both sides apply an offer.
struct offer : protocol<offer, 2> {
    rx_word term, claimed;
    bool applies[2];
    void thread(unsigned index)
    {
        (index ? term : claimed) = 1;
        applies[index] = !(index ? claimed : term);
    }
    void after()
    {
        RL_ASSERT(!applies[0] || !applies[1]);
    }
};

// route/sync/update.h: the owner and a holder of the lock exclude each other.
struct update_lock : protocol<update_lock, 2> {
    rx_word lock, serving;
    plain data;
    void thread(unsigned index)
    {
        if (index) {
            atomic_fetch_add(&lock, 1);
            atomic_thread_fence(memory_order_seq_cst);
            await(serving, 0, memory_order_seq_cst);
            data = data + 1;
            atomic_thread_fence(memory_order_seq_cst);
            atomic_fetch_sub(&lock, 1);
        } else {
            atomic_fetch_add(&serving, 1);
            if (!lock)
                data = data + 1;
            atomic_fetch_sub(&serving, 1);
        }
    }
};

// memory/attached.h: a reader that sees one even stamp twice has read one generation. Its plain
// copies are relaxed here.
struct journal : protocol<journal, 2> {
    rx_word stamp, entries[2];
    uint64_t look()
    {
        atomic_thread_fence(memory_order_seq_cst);
        uint64_t seen = stamp.load(memory_order_relaxed);
        atomic_thread_fence(memory_order_seq_cst);
        return seen;
    }
    void thread(unsigned index)
    {
        if (index) {
            stamp = 1;
            atomic_thread_fence(memory_order_seq_cst);
            entries[0].store(2, memory_order_relaxed);
            entries[1].store(2, memory_order_relaxed);
            stamp = 2;
            return;
        }
        uint64_t before = look(), first = entries[0].load(memory_order_relaxed);
        uint64_t second = entries[1].load(memory_order_relaxed);
        RL_ASSERT(before % 2 || look() != before || (first == before && second == before));
    }
};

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
    CHECK(publication, NO_ACQUIRE, NO_RELEASE);
    CHECK(flush, NO_TOTAL_ORDER);
    CHECK(busy_list, NO_TOTAL_ORDER);
    CHECK(inbox, NO_ACQUIRE, NO_RELEASE);
    CHECK(offer, NO_TOTAL_ORDER);
    CHECK(update_lock, NO_ACQUIRE, NO_RELEASE, NO_TOTAL_ORDER);
    CHECK(journal, NO_ACQUIRE, NO_RELEASE);
    if (!failures)
        puts("ok");
    return failures != 0;
}
