#include "host/host.h"

#include <stdlib.h>
#include <string.h>

#include <opal/util/proc.h>

#include "host/log.h"

static bool series_matches(const char *version)
{
    char *end = strchr(version, 'v');
    if (!end || strtol(end + 1, &end, 10) != OMPI_MAJOR_VERSION || *end != '.')
        return false;
    return strtol(end + 1, NULL, 10) == OMPI_MINOR_VERSION;
}

bool rx_host_fits(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, ",")] = '\0';

    /* One series configured in another way shows in the sizes of its classes. */
    if (series_matches(version) &&
        ompi_communicator_t_class.cls_sizeof == sizeof(ompi_communicator_t) &&
        ompi_win_t_class.cls_sizeof == sizeof(ompi_win_t) &&
        ompi_datatype_t_class.cls_sizeof == sizeof(ompi_datatype_t) &&
        ompi_request_t_class.cls_sizeof == sizeof(ompi_request_t))
        return true;
    rx_say("this plug-in was built for another Open MPI (%d.%d.%d) than the %s that loaded it, and "
           "steps aside. Build it again with this installation's mpicc.",
           OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION, version);
    return false;
}

/* MPI_Comm_spawn passes on every OMPI_MCA_ variable, but the launcher of 5.0 may then overwrite the
 * usual name of the path. It leaves the full name alone, and the host prefers that one. */
void rx_host_hand_on_path(void)
{
    const char *path = getenv("OMPI_MCA_mca_base_component_path");
    if (path)
        setenv("OMPI_MCA_opal_mca_base_component_path", path, false);
}

uint64_t rx_host_shared_bytes(void)
{
    const uint64_t each_process = 4 << 20;
    return each_process * ((uint64_t)opal_process_info.num_local_peers + 1);
}

bool rx_host_has_neighbours(void)
{
    return opal_process_info.num_local_peers > 0;
}

uint64_t rx_host_node(void)
{
    const char *name = opal_process_info.nodename;
    return rx_hash(0, name, strlen(name));
}

unsigned rx_host_process(void)
{
    return OPAL_PROC_MY_NAME.vpid;
}
