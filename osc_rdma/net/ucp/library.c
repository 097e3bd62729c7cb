#include "net/ucp/library.h"

#include <dlfcn.h>

rx_ucx_functions rx_ucx;

/* The handle is kept, since our context may outlast the PML's. */
bool rx_ucx_find(void)
{
    void *library = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
    bool found = library != NULL;
#define FIND(name) found = found && (rx_ucx.name = dlsym(library, #name));
    RX_UCX_FUNCTIONS(FIND)
#undef FIND
    return found;
}

bool rx_ucx_reporting_allows_atomics(void)
{
    unsigned major, minor, release;
    rx_ucx.ucp_get_version(&major, &minor, &release);
    return major == 1 && minor < 16;
}
