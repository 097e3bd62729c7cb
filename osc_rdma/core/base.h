/* What every layer shares: the status type and a few arithmetic helpers. */
#ifndef RX_CORE_BASE_H
#define RX_CORE_BASE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RX_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RX_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RX_INLINE static inline __attribute__((always_inline))
#define RX_NOINLINE __attribute__((noinline))
#define RX_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define RX_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    RX_CACHE_LINE = 64
};

/* The entry points turn these into MPI error classes. */
typedef enum {
    RX_OK,
    RX_ERR_RANGE,
    RX_ERR_SYNC,
    RX_ERR_RANK,
    RX_ERR_GROUP,
    RX_ERR_OP,
    RX_ERR_TYPE,
    RX_ERR_COUNT,
    RX_ERR_TRUNCATE,
    RX_ERR_ATTACH,
    RX_ERR_BASE,
    RX_ERR_FLAVOR,
    RX_ERR_SHARED,
    RX_ERR_ARGUMENT,
    RX_ERR_SETUP,
    RX_ERR_MEMORY,
    RX_ERR_TRANSPORT,
    RX_ERR_MALFORMED,
    RX_ERR_PROC_FAILED,
    RX_STATUS_COUNT,
    /* No errors, and only for an rx_attempt: see core/op.h. */
    RX_LATER,    /* it can go on after some progress */
    RX_MUST_WAIT /* it can go on only in a caller that may wait for the peer */
} rx_status;

RX_INLINE bool rx_is_postponed(rx_status status)
{
    return status > RX_STATUS_COUNT;
}

/* A word that other threads, processes or a NIC may touch. */
typedef _Atomic uint64_t rx_word;

/* For a statistic or a hint, which orders nothing. */
RX_INLINE void rx_set(rx_word *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_relaxed);
}

RX_INLINE uint64_t rx_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

RX_INLINE uint64_t rx_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `unit` is a power of two. */
RX_INLINE uint64_t rx_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}

RX_INLINE uint64_t rx_round_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

/* Addresses are kept as integers, because MPI_BOTTOM and negative displacements make sums that
 * are undefined for pointers. */
RX_INLINE void *rx_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

RX_INLINE uint64_t rx_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* For a word that we are about to read and perhaps change. Its cache line then moves to this core
 * once, and not twice. */
RX_INLINE void rx_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Makes every bit of the result depend on every bit of the value, and loses none: SplitMix64's. */
RX_INLINE uint64_t rx_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* FNV-1a. */
RX_INLINE uint64_t rx_hash(uint64_t seed, const void *data, size_t length)
{
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    // NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot split words
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    // NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)
    return hash;
}

RX_INLINE rx_status rx_first_error(rx_status first, rx_status second)
{
    return first ? first : second;
}

#endif
