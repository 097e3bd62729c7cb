// C11's atomics on Relacy, which explores what the memory model allows and no x86 shows. check.sh
// turns each `_Atomic T` of the real sources into a `word<T>`.
#include <relacy/relacy.hpp>

// A planted fault takes one kind of order out of a whole protocol.
enum fault {
    NO_FAULT,
    NO_ACQUIRE,
    NO_RELEASE,
    NO_TOTAL_ORDER
};
static fault planted;

#undef memory_order_relaxed
#undef memory_order_acquire
#undef memory_order_release
#undef memory_order_acq_rel
#undef memory_order_seq_cst

enum order {
    memory_order_relaxed,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};

static rl::memory_order weaken(order asked, bool loads, bool stores)
{
    if (asked == memory_order_seq_cst && !planted)
        return rl::mo_seq_cst;
    bool both = asked >= memory_order_acq_rel;
    bool acquires = loads && planted != NO_ACQUIRE && (both || asked == memory_order_acquire);
    bool releases = stores && planted != NO_RELEASE && (both || asked == memory_order_release);
    if (acquires)
        return releases ? rl::mo_acq_rel : rl::mo_acquire;
    return releases ? rl::mo_release : rl::mo_relaxed;
}

template <class T> struct word {
    mutable rl::atomic<T> cell;
    word()
    {
        cell($).store(T(), rl::mo_relaxed);
    }
    T load(order how) const
    {
        return cell($).load(weaken(how, true, false));
    }
    void store(T value, order how)
    {
        cell($).store(value, weaken(how, false, true));
    }
    T exchange(T value, order how)
    {
        return cell($).exchange(value, weaken(how, true, true));
    }
    T add(T value)
    {
        return cell($).fetch_add(value, weaken(memory_order_seq_cst, true, true));
    }
    bool swap(T *seen, T value, order how = memory_order_seq_cst,
              order failing = memory_order_seq_cst)
    {
        return cell($).compare_exchange_strong(*seen, value, weaken(how, true, true),
                                               weaken(failing, true, false));
    }
    operator T() const
    {
        return load(memory_order_seq_cst);
    }
    void operator=(T value)
    {
        store(value, memory_order_seq_cst);
    }
};

// A plain word that a reader may race with, since it checks afterwards what it has read.
struct racy : word<uint64_t> {
    operator uint64_t() const
    {
        return load(memory_order_relaxed);
    }
    void operator=(uint64_t value)
    {
        store(value, memory_order_relaxed);
    }
};

#define atomic_load_explicit(at, how) (at)->load(how)
#define atomic_load(at) (at)->load(memory_order_seq_cst)
#define atomic_store_explicit(at, value, how) (at)->store(value, how)
#define atomic_store(at, value) (at)->store(value, memory_order_seq_cst)
#define atomic_exchange_explicit(at, value, how) (at)->exchange(value, how)
#define atomic_exchange(at, value) (at)->exchange(value, memory_order_seq_cst)
#define atomic_fetch_add(at, value) (at)->add(value)
#define atomic_fetch_sub(at, value) (at)->add(-(uint64_t)(value))
#define atomic_compare_exchange_strong(at, seen, value) (at)->swap(seen, value)

#define atomic_compare_exchange_strong_explicit(at, seen, value, how, failing)                     \
    (at)->swap(seen, value, how, failing)

static void atomic_thread_fence(order how)
{
    if (weaken(how, true, true) != rl::mo_relaxed)
        rl::atomic_thread_fence(weaken(how, true, true), $);
}

static void give_way()
{
    rl::yield(1, $);
}
#define sched_yield give_way

struct rx_waiter {
};

template <class status> static status wait_a_turn()
{
    give_way();
    return {};
}
#define rx_waiter_pause(waiter) wait_a_turn<rx_status>()
#define rx_waiter_for(...) rx_waiter()
#define RX_TRACE(...)

// Memory that is not atomic. Relacy reports any two accesses that nothing orders.
struct plain {
    rl::var<int> cell;
    plain()
    {
        cell($) = 0;
    }
    operator int()
    {
        return cell($);
    }
    void operator=(int value)
    {
        cell($) = value;
    }
};
