#include "net/ofi/peers.h"

#include <stdlib.h>

#include "host/finalize.h"
#include "host/log.h"
#include "net/ip/doorbell.h"

rx_ofi_state rx_ofi = {.lock = RX_NETWORK_LOCK,
                       .address_table = {.entry_bytes = sizeof(rx_ofi_peer)}};

rx_ofi_peer *rx_ofi_peer_of(ompi_group_t *group, int rank)
{
    return (rx_ofi_peer *)rx_address_table_entry(&rx_ofi.address_table, rx_number_of(group, rank));
}

bool rx_ofi_reach(rx_ofi_peer *peer)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    if (RX_LIKELY(!peer || peer->is_entered))
        return peer;
    rx_doorbell *address_record =
        rx_address_table_address(&rx_ofi.address_table, peer->super.number);
    const rx_ofi_address *theirs =
        address_record ? (const rx_ofi_address *)(address_record + 1) : NULL;
    int count = address_record
                    ? fi_av_insert(rx_ofi.port.addresses, theirs->name, 1, &peer->address, 0, NULL)
                    : -FI_ENOMEM;
    peer->is_entered = count == 1;
    if (peer->is_entered)
        peer->put_key = theirs->put_key;
    free(address_record);
    if (!peer->is_entered)
        rx_ofi_complain(peer, rx_fabric.fi_strerror(count ? -count : FI_EADDRNOTAVAIL));
    return peer->is_entered;
}

void rx_ofi_complain(rx_ofi_peer *peer, const char *failure)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    if (!peer->has_failed && !rx_ompi_is_closing())
        rx_say("libfabric's provider %s has failed in an operation with process %u (%s). Check "
               "that it is alive, and the network up.",
               rx_ofi.port.info->fabric_attr->prov_name, (unsigned)peer->super.number, failure);
    peer->has_failed = true;
}

int rx_ofi_progress(void)
{
    if (!rx_network_try(&rx_ofi.lock))
        return RX_SOURCE_IS_TAKEN;
    int events = rx_ofi_port_poll(&rx_ofi.port);
    rx_network_leave(&rx_ofi.lock);
    return events;
}
