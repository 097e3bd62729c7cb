#include "net/ofi/library.h"

#include <dlfcn.h>

rx_fabric_functions rx_fabric;

/* The handle is kept, since our endpoint may outlast the MTL's. */
bool rx_fabric_find(void)
{
    void *library = dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bool found = library != NULL;
#define FIND(name) found = found && (rx_fabric.name = dlsym(library, #name));
    RX_FABRIC_FUNCTIONS(FIND)
#undef FIND
    return found;
}
