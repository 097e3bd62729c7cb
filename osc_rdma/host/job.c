#include "host/job.h"

#include <stdlib.h>
#include <string.h>

#include <ompi/proc/proc.h>
#include <opal/util/proc.h>
#include <sys/random.h>

uint64_t rx_ompi_shared_bytes(void)
{
    const uint64_t each_process = 4 << 20;
    return each_process * rx_ompi_node_size();
}

size_t rx_ompi_job_size(void)
{
    return (size_t)ompi_proc_world_size();
}

size_t rx_ompi_node_size(void)
{
    return (size_t)opal_process_info.num_local_peers + 1;
}

bool rx_ompi_has_neighbours(void)
{
    return opal_process_info.num_local_peers > 0;
}

uint64_t rx_ompi_node(void)
{
    const char *name = opal_process_info.nodename;
    return rx_hash(0, name, strlen(name));
}

unsigned rx_ompi_process(void)
{
    return OPAL_PROC_MY_NAME.vpid;
}

uint64_t rx_new_identity(void)
{
    static rx_word last;
    if (!last) {
        uint64_t none = 0, start = 0;
        (void)getentropy(&start, sizeof start);
        start = rx_hash(start, &OPAL_PROC_MY_NAME, sizeof OPAL_PROC_MY_NAME);
        atomic_compare_exchange_strong(&last, &none, start >> 1 | 1);
    }
    return atomic_fetch_add(&last, 1) + 1;
}
