/* The carrier's puts, for a provider whose transfers need their target. They let large operations
 * of the message route land in place. */
#ifndef RX_NET_OFI_PUT_H
#define RX_NET_OFI_PUT_H

#include "net/send.h"

/* Lets peers write to this process, if the provider can do so without pinning memory, and keeps a
 * later message behind a write. The region has a random key, which only the job's ranks learn. */
void rx_ofi_accept_puts(void);

bool rx_ofi_can_put(const rx_connection *connection);
bool rx_ofi_put(rx_unsent *unsent, uint64_t local, uint64_t remote, uint32_t bytes,
                rx_completion *completion);

#endif
