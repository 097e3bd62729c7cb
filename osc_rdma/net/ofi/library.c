#include "net/ofi/library.h"

#include <dlfcn.h>

rx_fabric_functions rx_fabric;

/* The handle is kept, since our endpoint may outlast the MTL's. The names are looked up as a linked
 * library's would be, so that a preloaded library can come between. */
bool rx_fabric_find(void)
{
    bool found = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_GLOBAL);
#define FIND(name) found = found && (rx_fabric.name = dlsym(RTLD_DEFAULT, #name));
    RX_FABRIC_FUNCTIONS(FIND)
#undef FIND
    return found;
}
