/* Assertions, which only a debug build checks. They guard our own invariants, and never the
 * program's input or a peer's. */
#ifndef RX_CORE_DEBUG_H
#define RX_CORE_DEBUG_H

#include "core/base.h"

/* What a thread is in the middle of. */
typedef enum {
    RX_IN_MUTEX,
    RX_IN_CALLBACK,
    RX_IN_NETWORK, /* see net/lock.h */
    RX_IN_CHECKER, /* see observe/check/state.h */
    RX_SECTION_COUNT
} rx_section;

__attribute__((noreturn, cold)) void rx_assertion_failed(const char *condition, const char *file,
                                                         int line);

/* Adds to this thread's depth in a kind of section, and returns the depth. */
int rx_section_depth(rx_section section, int delta);

#ifdef RX_DEBUG
#define RX_DEBUGGING true
#else
#define RX_DEBUGGING false
#endif

#define RX_ASSERT(condition)                                                                       \
    (!RX_DEBUGGING || (condition) ? (void)0 : rx_assertion_failed(#condition, __FILE__, __LINE__))

#define RX_ASSERT_INSIDE(section) RX_ASSERT(rx_section_depth(section, 0) > 0)
#define RX_ASSERT_OUTSIDE(section) RX_ASSERT(rx_section_depth(section, 0) == 0)

RX_INLINE void rx_section_enter(rx_section section)
{
    if (RX_DEBUGGING)
        rx_section_depth(section, 1);
}

RX_INLINE void rx_section_leave(rx_section section)
{
    RX_ASSERT(rx_section_depth(section, -1) >= 0);
}

#endif
