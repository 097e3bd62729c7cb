#include "host/process.h"

#include <stdio.h>
#include <unistd.h>

#include <ompi/runtime/mpiruntime.h>

static rx_process_text describe(unsigned rank, const char *host, int pid)
{
    rx_process_text made;
    (void)snprintf(made.text, sizeof made.text, "world rank %u, host %.64s, pid %d", rank, host,
                   pid);
    return made;
}

rx_process_text rx_describe_self(void)
{
    const char *host = opal_process_info.nodename;
    return describe(OPAL_PROC_MY_NAME.vpid, host ? host : "unknown", getpid());
}

rx_process_text rx_describe_process(ompi_group_t *group, int rank, int pid)
{
    const opal_proc_t *process = &ompi_group_peer_lookup(group, rank)->super;
    char *host = opal_get_proc_hostname(process);
    rx_process_text made = describe(process->proc_name.vpid, host, pid);
#if OMPI_MAJOR_VERSION >= 5
    free(host);
#endif
    return made;
}

void rx_abort_job(void)
{
    ompi_mpi_abort(NULL, 1);
}
