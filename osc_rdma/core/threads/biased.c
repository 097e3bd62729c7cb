#include "core/threads/biased.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct rx_biased rx_biased;
_Thread_local bool rx_biased_is_taker;

static pthread_mutex_t taking = PTHREAD_MUTEX_INITIALIZER; /* held along with RX_THREAD_WANTS */
static rx_program_callback *first_callback, *last_callback;
static _Atomic bool has_taker;

bool rx_biased_is_held(void)
{
    return !has_taker || rx_on_progress_thread() || rx_threaded || rx_biased_depth();
}

void rx_biased_enter_slowly(void)
{
    if (rx_biased_depth() > 1)
        return;
    pthread_mutex_lock(&taking);
    rx_program_callback *callback = first_callback;
    first_callback = NULL;
    atomic_fetch_and(&rx_biased.flags, ~(unsigned)RX_CALLBACKS_DUE);
    pthread_mutex_unlock(&taking);
    for (rx_program_callback *next; callback; callback = next) {
        next = callback->next;
        callback->run(callback);
    }
}

void rx_biased_allow_threads(void)
{
    RX_EXCLUDE_THREAD();
    pthread_mutex_lock(&taking);
    rx_threaded = true;
    pthread_mutex_unlock(&taking);
}

bool rx_biased_is_possible(void)
{
    errno = ENOSYS;
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

void rx_biased_prepare(void)
{
    has_taker = true;
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

bool rx_biased_try_take(void)
{
    pthread_mutex_lock(&taking);
    atomic_fetch_or(&rx_biased.flags, RX_THREAD_WANTS | RX_HAND_OVER);
    if (!rx_threaded &&
        (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) || rx_biased_depth())) {
        rx_biased_release();
        return false;
    }
    return rx_biased_is_taker = true;
}

void rx_biased_release(void)
{
    rx_biased_is_taker = false;
    atomic_fetch_and(&rx_biased.flags, ~(unsigned)RX_THREAD_WANTS);
    pthread_mutex_unlock(&taking);
}

void rx_biased_run_in_program(rx_program_callback *callback)
{
    if (!rx_on_progress_thread() || rx_threaded) {
        callback->run(callback);
        return;
    }
    callback->next = NULL;
    *(first_callback ? &last_callback->next : &first_callback) = callback;
    last_callback = callback;
    atomic_fetch_or(&rx_biased.flags, RX_CALLBACKS_DUE);
}
