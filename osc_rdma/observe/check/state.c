#include "observe/check/state.h"

#include "host/log.h"
#include "host/process.h"
#include "setup/settings.h"

enum {
    USERS_OF_MEMORY = 4
};

rx_check_type rx_check = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void rx_check_lacks_memory(void)
{
    rx_say("the checking mode is out of memory, and ends the job. Lower osc_rdmax_check_memory.");
    rx_abort_job();
    abort();
}

void *rx_check_allocate(size_t bytes)
{
    void *memory = calloc(1, rx_max(bytes, 1));
    if (!memory)
        rx_check_lacks_memory();
    return memory;
}

size_t rx_check_share(void)
{
    return rx_settings.check_memory / USERS_OF_MEMORY;
}

void rx_check_forgets(void)
{
    static _Atomic bool said;
    if (!atomic_exchange(&said, true))
        rx_say("the checking mode has had to forget some accesses, so it may miss a race with "
               "them. Raise osc_rdmax_check_memory from %zu to keep more.",
               rx_settings.check_memory);
}
