#include "host/fabric.h"

#include <dlfcn.h>
#include <strings.h>
#include <unistd.h>

#include "host/parameters.h"

/* An item stands for every name that starts with it. */
static bool is_listed(const char *list, const char *name)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length && !strncasecmp(list, name, length))
            return true;
    }
    return false;
}

bool rx_ompi_allows_provider(const char *name)
{
    const char *included = rx_parameter_text("opal_common_ofi_provider_include", "");
    return *included ? is_listed(included, name)
                     : !is_listed(rx_parameter_text("opal_common_ofi_provider_exclude", ""), name);
}

/* Open MPI's function for this is looked up at run time, since only a build with libfabric has
 * it. */
struct fi_info *rx_ompi_choose_nic(struct fi_info *first)
{
#if OMPI_MAJOR_VERSION >= 5
    struct fi_info *(*choose)(struct fi_info *, opal_process_info_t *) =
        dlsym(RTLD_DEFAULT, "opal_common_ofi_select_provider");
    return choose ? choose(first, &opal_process_info) : first;
#else
    struct fi_info *(*choose)(struct fi_info *, int32_t, uint16_t, char *, uint32_t) =
        dlsym(RTLD_DEFAULT, "opal_mca_common_ofi_select_provider");
    return choose ? choose(first, opal_process_info.num_local_peers,
                           (uint16_t)opal_process_info.my_local_rank, opal_process_info.cpuset,
                           (uint32_t)getpid())
                  : first;
#endif
}
