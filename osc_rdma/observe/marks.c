#include "observe/marks.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, bytes) ((address) + (bytes))
#define VALGRIND_MAKE_MEM_DEFINED(address, bytes) ((address) + (bytes))
#define VALGRIND_MAKE_MEM_NOACCESS(address, bytes) ((address) + (bytes))
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *address, size_t bytes);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *address, size_t bytes);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

bool rx_runs_under_valgrind(void)
{
    return RUNNING_ON_VALGRIND;
}

void rx_mark_defined(uint64_t address, uint64_t bytes)
{
    (void)VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, bytes);
}

void rx_mark_forbidden(uint64_t address, uint64_t bytes)
{
    (void)VALGRIND_MAKE_MEM_NOACCESS(address, bytes);
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(rx_pointer(address), bytes);
}

void rx_mark_allowed(uint64_t address, uint64_t bytes)
{
    (void)VALGRIND_MAKE_MEM_DEFINED(address, bytes);
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(rx_pointer(address), bytes);
}
