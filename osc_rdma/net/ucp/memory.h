/* Memory that is registered with the UCP context, and its packed key. */
#ifndef RX_NET_UCP_MEMORY_H
#define RX_NET_UCP_MEMORY_H

#include "net/ucp/worker.h"

typedef struct {
    ucp_mem_h handle;
    void *key;
    size_t key_size;
} rx_ucp_memory;

/* NULL on failure. */
rx_ucp_memory *rx_ucp_map(void *address, size_t size, bool writable);
void rx_ucp_unmap(rx_ucp_memory *memory);

#endif
