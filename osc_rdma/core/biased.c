#include "core/biased.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct rx_biased rx_biased;
_Thread_local bool rx_biased_claimant;

static pthread_mutex_t claim = PTHREAD_MUTEX_INITIALIZER; /* held along with RX_CLAIMED */
static rx_chore *first_chore, *last_chore;
static _Atomic bool has_claimant;

bool rx_biased_is_held(void)
{
    return !has_claimant || rx_on_progress_thread() || rx_threaded || rx_biased_depth();
}

void rx_biased_enter_slowly(void)
{
    if (rx_biased_depth() > 1)
        return;
    pthread_mutex_lock(&claim);
    rx_chore *chore = first_chore;
    first_chore = NULL;
    atomic_fetch_and(&rx_biased.flags, ~(unsigned)RX_CHORES);
    pthread_mutex_unlock(&claim);
    for (rx_chore *next; chore; chore = next) {
        next = chore->next;
        chore->run(chore);
    }
}

void rx_biased_allow_threads(void)
{
    RX_EXCLUDE_THREAD();
    pthread_mutex_lock(&claim);
    rx_threaded = true;
    pthread_mutex_unlock(&claim);
}

bool rx_biased_is_possible(void)
{
    errno = ENOSYS;
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

void rx_biased_prepare(void)
{
    has_claimant = true;
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

bool rx_biased_claim(void)
{
    pthread_mutex_lock(&claim);
    atomic_fetch_or(&rx_biased.flags, RX_CLAIMED | RX_HAND_OVER);
    if (!rx_threaded &&
        (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) || rx_biased_depth())) {
        rx_biased_release();
        return false;
    }
    return rx_biased_claimant = true;
}

void rx_biased_release(void)
{
    rx_biased_claimant = false;
    atomic_fetch_and(&rx_biased.flags, ~(unsigned)RX_CLAIMED);
    pthread_mutex_unlock(&claim);
}

void rx_biased_run_in_program(rx_chore *chore)
{
    if (!rx_on_progress_thread() || rx_threaded) {
        chore->run(chore);
        return;
    }
    chore->next = NULL;
    *(first_chore ? &last_chore->next : &first_chore) = chore;
    last_chore = chore;
    atomic_fetch_or(&rx_biased.flags, RX_CHORES);
}
