/*
 * Stands in for a header that Debian omits from Open MPI 5.0. The host embeds these two types in
 * its objects and its inline functions lock them, so they must be the plain POSIX ones.
 */
#ifndef RDMAX_STANDIN_MUTEX_H
#define RDMAX_STANDIN_MUTEX_H

#include <pthread.h>
#include <stdbool.h>

#include "opal/class/opal_object.h"
#include "opal/constants.h"
#include "opal/util/output.h"

typedef pthread_mutex_t opal_thread_internal_mutex_t;
typedef pthread_cond_t opal_thread_internal_cond_t;

#define OPAL_THREAD_INTERNAL_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define OPAL_THREAD_INTERNAL_COND_INITIALIZER PTHREAD_COND_INITIALIZER

#define opal_thread_internal_mutex_lock(mutex) ((void)pthread_mutex_lock(mutex))
#define opal_thread_internal_mutex_trylock(mutex) (pthread_mutex_trylock(mutex) != 0)
#define opal_thread_internal_mutex_unlock(mutex) ((void)pthread_mutex_unlock(mutex))
#define opal_thread_internal_mutex_destroy(mutex) ((void)pthread_mutex_destroy(mutex))
#define opal_thread_internal_cond_init(cond) (pthread_cond_init(cond, NULL) ? OPAL_ERROR : 0)
#define opal_thread_internal_cond_signal(cond) ((void)pthread_cond_signal(cond))
#define opal_thread_internal_cond_destroy(cond) ((void)pthread_cond_destroy(cond))

static inline int opal_thread_internal_mutex_init(pthread_mutex_t *mutex, bool recursive)
{
    pthread_mutexattr_t kind;
    if (pthread_mutexattr_init(&kind) != 0)
        return OPAL_ERROR;
    pthread_mutexattr_settype(&kind, recursive ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_DEFAULT);
    int failure = pthread_mutex_init(mutex, &kind);
    pthread_mutexattr_destroy(&kind);
    return failure ? OPAL_ERROR : OPAL_SUCCESS;
}

#endif
