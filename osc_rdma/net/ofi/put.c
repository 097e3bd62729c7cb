#include "net/ofi/put.h"

#include <stdlib.h>
#include <sys/random.h>

#include "net/ofi/peers.h"

void rx_ofi_accept_puts(void)
{
    const struct fi_info *info = rx_ofi.port.info;
    rx_ofi_memory *all = &rx_ofi.everything;
    uint64_t key;
    if (!(info->caps & FI_RMA) || info->domain_attr->mr_mode ||
        info->domain_attr->mr_key_size < sizeof key ||
        !(info->tx_attr->msg_order & info->rx_attr->msg_order & FI_ORDER_SAW) ||
        getrandom(&key, sizeof key, 0) < 0)
        return;
    if (fi_mr_reg(rx_ofi.port.domain, NULL, INTPTR_MAX, FI_REMOTE_WRITE, 0, key, 0, &all->region,
                  NULL))
        all->region = NULL;
    else
        all->key.key = key;
}

/* We need a region too, since the peer answers a get with a put. */
bool rx_ofi_can_put(const rx_connection *connection)
{
    const rx_ofi_peer *peer = connection->endpoint;
    return peer && peer->put_key && rx_ofi.everything.region;
}

typedef struct {
    rx_ofi_operation super;
    rx_unsent *unsent;
    rx_completion *completion;
} putting;

static void finish(rx_ofi_operation *operation, size_t length, const char *failure)
{
    (void)length;
    putting *self = (putting *)operation;
    if (failure)
        rx_ofi_complain(rx_connection_of(self->unsent)->endpoint, failure);
    rx_completion_drop(self->completion, failure ? RX_ERR_TRANSPORT : RX_OK);
    rx_connection_sent(self->unsent, !failure);
    free(self);
}

static ssize_t post(putting *self, const rx_ofi_peer *peer, struct iovec local, uint64_t remote)
{
    RX_ASSERT(peer->put_key && rx_ofi.everything.region);
    struct fi_rma_iov place = {remote, local.iov_len, peer->put_key};
    struct fi_msg_rma message = {&local, NULL, 1, peer->address, &place, 1, self, 0};
    return fi_writemsg(rx_ofi.port.endpoint, &message, FI_COMPLETION | FI_INJECT_COMPLETE);
}

bool rx_ofi_put(rx_unsent *unsent, uint64_t local, uint64_t remote, uint32_t bytes,
                rx_completion *completion)
{
    putting *self = malloc(sizeof *self);
    if (!self)
        return false;
    *self = (putting){{.complete = finish}, unsent, completion};
    rx_ofi_peer *peer = rx_connection_of(unsent)->endpoint;
    rx_network_enter(&rx_ofi.lock);
    ssize_t code = rx_ofi_reach(peer)
                       ? post(self, peer, (struct iovec){rx_pointer(local), bytes}, remote)
                       : -FI_EHOSTUNREACH;
    if (code == -FI_EAGAIN)
        free(self);
    else if (code)
        finish(&self->super, 0, rx_fabric.fi_strerror((int)-code));
    rx_network_leave(&rx_ofi.lock);
    return code != -FI_EAGAIN;
}
