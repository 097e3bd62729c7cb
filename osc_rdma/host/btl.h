/* Finding BTLs and their endpoints, and judging them by their capabilities alone. */
#ifndef RX_HOST_BTL_H
#define RX_HOST_BTL_H

#include "host/ompi.h"

typedef mca_btl_base_module_t rx_btl;
typedef struct mca_btl_base_endpoint_t rx_endpoint;
typedef mca_btl_base_registration_handle_t rx_handle;

enum {
    RX_BTL_LARGEST_ALIGNMENT = 256,
    RX_BTL_SMALLEST_SEND = 512 /* below this a batch has no room beside the headers */
};

typedef struct {
    rx_btl *btl; /* NULL where there is no link */
    rx_endpoint *endpoint;
} rx_link;

/* Lists the loaded BTLs that can serve the rdma route, one for each component. */
size_t rx_btl_list_rdma(rx_btl **list, size_t capacity);

/* Makes the endpoints of a group, so that the lookups below never block. Returns false if this
 * process has no BTLs. */
bool rx_btl_connect(ompi_group_t *group);

rx_link rx_btl_send_link(ompi_group_t *group, int rank);
/* NULL if `btl` does not reach the rank. */
rx_endpoint *rx_btl_rdma_endpoint(ompi_group_t *group, int rank, const rx_btl *btl);

RX_INLINE const char *rx_btl_name(const rx_btl *btl)
{
    return btl->btl_component->btl_version.mca_component_name;
}

/* Whether the BTL's atomics are atomic against the CPU's. */
RX_INLINE bool rx_btl_is_coherent(const rx_btl *btl)
{
    return btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_GLOB;
}

/* A BTL that puts but can neither get nor register has no memory access of its own: its put is a
 * message on the same stream as its sends, which the receiver reads into place. */
RX_INLINE bool rx_btl_puts_in_stream(const rx_btl *btl)
{
    return (btl->btl_flags & MCA_BTL_FLAGS_RDMA) == MCA_BTL_FLAGS_PUT && btl->btl_put &&
           !btl->btl_register_mem && btl->btl_put_alignment <= 1;
}

/* Whether a refusal means "not now". */
RX_INLINE bool rx_btl_is_busy(int code)
{
    return code == OPAL_ERR_OUT_OF_RESOURCE || code == OPAL_ERR_TEMP_OUT_OF_RESOURCE ||
           code == OPAL_ERR_RESOURCE_BUSY;
}

#define RX_BTL_TAG MCA_BTL_TAG_OSC_RDMA

/* Sends a very short message with no descriptor, if the BTL can do that now. */
bool rx_btl_send_at_once(rx_link link, void *message, size_t length);

/* Both give a descriptor that lacks only its callback, or NULL. A lent message must last until the
 * callback. */
mca_btl_base_descriptor_t *rx_btl_copy_message(rx_link link, const void *message, size_t length);
mca_btl_base_descriptor_t *rx_btl_lend_message(rx_link link, const void *message, size_t length);

/* The message lasts only for the call, which may come on any thread and must not wait. */
typedef void rx_receiver(const void *message, size_t length);
rx_status rx_btl_listen(rx_receiver *receiver);

#endif
