/* UCX's functions, found at run time, so that the plug-in also loads where there is no libucp. */
#ifndef RX_NET_UCP_LIBRARY_H
#define RX_NET_UCP_LIBRARY_H

#include <ucp/api/ucp.h>

#include "core/base.h"

// clang-format off
#define RX_UCX_FUNCTIONS(EACH) \
    EACH(ucp_am_send_nbx) EACH(ucp_atomic_op_nbx) EACH(ucp_cleanup) EACH(ucp_config_read) \
    EACH(ucp_config_release) EACH(ucp_context_query) EACH(ucp_ep_create) EACH(ucp_ep_flush_nbx) \
    EACH(ucp_ep_rkey_unpack) EACH(ucp_get_nbx) EACH(ucp_init_version) EACH(ucp_mem_map) \
    EACH(ucp_mem_unmap) EACH(ucp_put_nbx) EACH(ucp_request_check_status) EACH(ucp_request_free) \
    EACH(ucp_rkey_buffer_release) EACH(ucp_rkey_destroy) EACH(ucp_rkey_pack) \
    EACH(ucp_worker_create) EACH(ucp_worker_destroy) EACH(ucp_worker_progress) \
    EACH(ucp_worker_query) EACH(ucp_worker_release_address) EACH(ucp_worker_set_am_recv_handler) \
    EACH(ucp_worker_arm) EACH(ucp_worker_get_efd) EACH(ucp_get_version) EACH(ucs_status_string)
// clang-format on

typedef struct {
#define RX_UCX_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    RX_UCX_FUNCTIONS(RX_UCX_FIELD)
#undef RX_UCX_FIELD
} rx_ucx_functions;

extern __attribute__((visibility("hidden"))) rx_ucx_functions rx_ucx;

/* Fills in the functions from the libucp that the PML has loaded. */
bool rx_ucx_find(void);

/* From UCX 1.16 on, an endpoint that reports failures has no atomics, and trying one is an error.
 */
bool rx_ucx_reporting_allows_atomics(void);

#endif
