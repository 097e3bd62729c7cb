#include "net/ucp/memory.h"

#include <stdlib.h>

rx_ucp_memory *rx_ucp_map(void *address, size_t size, bool writable)
{
    const unsigned writes = UCP_MEM_MAP_PROT_LOCAL_WRITE | UCP_MEM_MAP_PROT_REMOTE_WRITE;
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_PROT,
        .address = address,
        .length = size,
        .prot =
            UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_REMOTE_READ | (writable ? writes : 0),
    };
    rx_ucp_memory *self = malloc(sizeof *self);
    if (self && !rx_ucx.ucp_mem_map(rx_ucp.context, &params, &self->handle)) {
        if (!rx_ucx.ucp_rkey_pack(rx_ucp.context, self->handle, &self->key, &self->key_size))
            return self;
        rx_ucx.ucp_mem_unmap(rx_ucp.context, self->handle);
    }
    free(self);
    return NULL;
}

void rx_ucp_unmap(rx_ucp_memory *memory)
{
    rx_ucx.ucp_rkey_buffer_release(memory->key);
    rx_ucx.ucp_mem_unmap(rx_ucp.context, memory->handle);
    free(memory);
}
