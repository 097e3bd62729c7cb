/* Stands in for a header that Debian omits from Open MPI 5.0: how a waiting thread gives way. */
#ifndef RDMAX_STANDIN_THREADS_H
#define RDMAX_STANDIN_THREADS_H

#include <pthread.h>
#include <sched.h>

static inline void opal_thread_yield(void)
{
    (void)sched_yield();
}

#endif
