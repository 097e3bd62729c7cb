#include "net/ucp/peers.h"

#include <stdlib.h>

#include "host/log.h"
#include "net/ip/doorbell.h"

enum {
    KEPT_KEYS = 32 /* for each peer, besides those in use */
};

struct rx_ucp_peer {
    rx_entry super;
    ucp_ep_h endpoint;
    bool failed, connecting, connected;
    rx_ucp_key *keys;
};

rx_address_table rx_ucp_addresses = {.entry_bytes = sizeof(rx_ucp_peer)};

size_t rx_ucp_address(void *address_record)
{
    return rx_doorbell_write_address(address_record, rx_ucp.worker.address,
                                     rx_ucp.worker.address_length);
}

rx_ucp_peer *rx_ucp_peer_of(ompi_group_t *group, int rank)
{
    return (rx_ucp_peer *)rx_address_table_entry(&rx_ucp_addresses, rx_number_of(group, rank));
}

static void (*_Atomic report_loss)(void);

void rx_ucp_report_losses(void (*on_loss)(void))
{
    report_loss = on_loss;
}

/* A process that shares no window with us may just have ended. */
static void on_failure(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    rx_ucp_peer *peer = argument;
    peer->failed = true;
    if (report_loss)
        report_loss();
    if (rx_address_table_lose(&rx_ucp_addresses, peer->super.number))
        rx_say("UCX cannot reach process %u (%s). Check that it is alive, and the network up.",
               (unsigned)peer->super.number, rx_ucx.ucs_status_string(status));
}

static void make_endpoint(rx_ucp_peer *peer)
{
    rx_doorbell *address = rx_address_table_address(&rx_ucp_addresses, peer->super.number);
    ucs_status_t status =
        address ? rx_ucp_endpoint_create(&rx_ucp.worker, address + 1, rx_ucp.reports_failures,
                                         (ucp_err_handler_t){on_failure, peer}, &peer->endpoint)
                : UCS_ERR_NO_MEMORY;
    free(address);
    if (status)
        on_failure(peer, NULL, status);
}

ucp_ep_h rx_ucp_endpoint(rx_ucp_peer *peer)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    if (RX_UNLIKELY(!peer))
        return NULL;
    if (RX_UNLIKELY(!peer->endpoint && !peer->failed))
        make_endpoint(peer);
    return peer->failed ? NULL : peer->endpoint;
}

static void on_connected(void *request, ucs_status_t status, void *argument)
{
    (void)status;
    rx_ucp_peer *peer = argument;
    peer->connected = true;
    rx_ucx.ucp_request_free(request);
}

bool rx_ucp_is_connected(rx_ucp_peer *peer)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    if (RX_LIKELY(peer->connecting))
        return peer->connected;
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_connected,
        .user_data = peer,
    };
    peer->connecting = true;
    if (!UCS_PTR_IS_PTR(rx_ucx.ucp_ep_flush_nbx(peer->endpoint, &params)))
        peer->connected = true;
    return peer->connected;
}

static void drop_key(rx_ucp_key **link)
{
    rx_ucp_key *key = *link;
    *link = key->next;
    rx_ucx.ucp_rkey_destroy(key->handle);
    free(key);
}

static rx_ucp_key *unpack_key(const rx_ucp_peer *peer, const void *packed, size_t size)
{
    rx_ucp_key *key = calloc(1, sizeof *key + size);
    if (key && !rx_ucx.ucp_ep_rkey_unpack(peer->endpoint, packed, &key->handle)) {
        memcpy(key->packed, packed, size);
        return key;
    }
    free(key);
    return NULL;
}

/* The same bytes always unpack to the same key, so none is ever stale. */
rx_ucp_key *rx_ucp_key_of(rx_ucp_peer *peer, const void *packed, size_t size)
{
    RX_ASSERT_INSIDE(RX_IN_NETWORK);
    rx_ucp_key **link = &peer->keys;
    for (unsigned idle = 0; *link && memcmp((*link)->packed, packed, size) != 0;) {
        if (!(*link)->users && ++idle >= KEPT_KEYS)
            drop_key(link);
        else
            link = &(*link)->next;
    }
    rx_ucp_key *key = *link;
    if (key)
        *link = key->next;
    else if (!(key = unpack_key(peer, packed, size)))
        return NULL;
    key->next = peer->keys;
    return peer->keys = key;
}

void rx_ucp_drop_keys(void)
{
    for (rx_entry *each = rx_ucp_addresses.newest; each; each = each->older) {
        rx_ucp_peer *peer = (rx_ucp_peer *)each;
        while (peer->keys)
            drop_key(&peer->keys);
    }
}
