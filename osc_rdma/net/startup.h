/* A network of our own is started by the first window that needs it, and is tried only once. */
#ifndef RX_NET_STARTUP_H
#define RX_NET_STARTUP_H

#include <pthread.h>

#include "core/base.h"

/* Zeros is a network that has not been tried. */
typedef struct {
    pthread_mutex_t mutex;
    bool tried, running;
} rx_startup;

/* Returns whether the network runs. */
RX_INLINE bool rx_startup_try(rx_startup *self, bool (*start)(void))
{
    pthread_mutex_lock(&self->mutex);
    if (!self->tried)
        self->running = start();
    self->tried = true;
    pthread_mutex_unlock(&self->mutex);
    return self->running;
}

/* When MPI ends. Returns whether the network ran, and so has to be stopped. */
RX_INLINE bool rx_startup_reset(rx_startup *self)
{
    bool was_running = self->running;
    self->tried = self->running = false;
    return was_running;
}

#endif
