/* An endpoint with all that it needs, in a domain of its own. The caller locks it. Errors are
 * libfabric's negative codes. */
#ifndef RX_NET_OFI_PORT_H
#define RX_NET_OFI_PORT_H

#include "net/ofi/library.h"

enum {
    RX_OFI_NAME_BYTES = 256
};

typedef struct {
    struct fi_info *info; /* the caller's */
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    int descriptor; /* to sleep on, or -1 if the provider has none */
    uint64_t keys;  /* that we have chosen */
    size_t name_length;
    char name[RX_OFI_NAME_BYTES];
} rx_ofi_port;

/* The port has to be closed even if opening it fails. */
int rx_ofi_port_open(rx_ofi_port *self, struct fi_info *info);
void rx_ofi_port_close(rx_ofi_port *self);

/* Every struct that is posted to the provider starts with this. */
typedef struct rx_ofi_operation {
    struct fi_context2 context;
    /* `failure` is NULL, or the provider's words. `length` is that of a received message. */
    void (*complete)(struct rx_ofi_operation *self, size_t length, const char *failure);
} rx_ofi_operation;

/* Completes some operations, and returns their number. */
int rx_ofi_port_poll(rx_ofi_port *self);

/* Whether its descriptor will announce whatever happens next. */
bool rx_ofi_port_may_sleep(rx_ofi_port *self);

/* What a peer needs of registered memory. */
typedef struct {
    uint64_t key;
    uint64_t base; /* to take off an address */
} rx_ofi_key;

typedef struct {
    struct fid_mr *region;
    void *descriptor;
    rx_ofi_key key;
} rx_ofi_memory;

RX_INLINE bool rx_ofi_port_registers_local(const rx_ofi_port *self)
{
    return self->info->domain_attr->mr_mode & FI_MR_LOCAL;
}

/* Leaves zeros, which is no registration, if the access is local and the provider needs none. */
int rx_ofi_register(rx_ofi_port *self, const void *address, size_t size, uint64_t access,
                    rx_ofi_memory *memory);
void rx_ofi_deregister(rx_ofi_memory *memory);

typedef struct {
    fi_addr_t peer;
    uint64_t address;
    rx_ofi_key key;
    void *local, *descriptor;
    size_t bytes;
} rx_ofi_transfer;

/* All three have landed when they complete. An atomic's local memory has three words, with a value
 * at the start of each: the result, the operand, and what a swap expects. */
ssize_t rx_ofi_write(rx_ofi_port *self, const rx_ofi_transfer *what, rx_ofi_operation *operation);
ssize_t rx_ofi_read(rx_ofi_port *self, const rx_ofi_transfer *what, rx_ofi_operation *operation);
ssize_t rx_ofi_atomic(rx_ofi_port *self, const rx_ofi_transfer *what, enum fi_op op,
                      rx_ofi_operation *operation);

#endif
