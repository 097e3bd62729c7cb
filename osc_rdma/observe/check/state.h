/* What the parts of the checking mode share. docs/checking.md has the method.
 *
 * One mutex guards all of it, and functions are called with it unless they say otherwise. It is
 * never held over a call of the PML or of a window, since those may run progress, and with it our
 * handlers. */
#ifndef RX_OBSERVE_CHECK_STATE_H
#define RX_OBSERVE_CHECK_STATE_H

#include <pthread.h>

#include "core/threads/biased.h"
#include "core/threads/mutex.h"
#include "host/map.h"
#include "host/ompi.h"

typedef struct {
    pthread_mutex_t mutex;
    bool is_on;
    int rank, ranks; /* in MPI_COMM_WORLD */
} rx_check_type;

extern rx_check_type rx_check;

RX_INLINE void rx_check_enter(void)
{
    RX_ASSERT_OUTSIDE(RX_IN_CHECKER);
    rx_section_enter(RX_IN_CHECKER);
    if (rx_threaded)
        pthread_mutex_lock(&rx_check.mutex);
    else
        rx_biased_enter();
}

RX_INLINE void rx_check_leave(void)
{
    rx_section_leave(RX_IN_CHECKER);
    if (rx_threaded)
        pthread_mutex_unlock(&rx_check.mutex);
    else
        rx_biased_leave(&(bool){true});
}

/* Zeroed. With no memory it ends the job, since checking with a piece missing could mislead. */
void *rx_check_allocate(size_t bytes);
_Noreturn void rx_check_lacks_memory(void);

/* The part of osc_rdmax_check_memory that each of its four users may have. */
size_t rx_check_share(void);

/* Says, once, that the limit has cost us some knowledge. */
void rx_check_forgets(void);

#endif
