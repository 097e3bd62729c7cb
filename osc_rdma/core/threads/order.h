/* Tells ThreadSanitizer of the order that it cannot see, between the thread that serves a peer and
 * the program's own accesses: it runs through that peer's process. tests/support/order.c marks the
 * program's synchronisation in the same way. In any other build this is nothing. */
#ifndef RX_CORE_THREADS_ORDER_H
#define RX_CORE_THREADS_ORDER_H

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#include <stdio.h>

/* Any two addresses will do that the program and the plug-in both know. */
#define RX_ORDER_BEFORE_SERVING() __tsan_acquire(&stdin)
#define RX_ORDER_AFTER_SERVING() __tsan_release(&stdout)
#define RX_ORDER_BEFORE_SYNC() __tsan_release(&stdin)
#define RX_ORDER_AFTER_SYNC() __tsan_acquire(&stdout)
#else
#define RX_ORDER_BEFORE_SERVING() (void)0
#define RX_ORDER_AFTER_SERVING() (void)0
#define RX_ORDER_BEFORE_SYNC() (void)0
#define RX_ORDER_AFTER_SYNC() (void)0
#endif

#endif
