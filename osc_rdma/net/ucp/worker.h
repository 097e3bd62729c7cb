/* This process's UCP context and worker, which serve all its windows. The PML's cannot be shared,
 * since its context has only tagged messages. */
#ifndef RX_NET_UCP_WORKER_H
#define RX_NET_UCP_WORKER_H

#include "core/threads/mutex.h"
#include "net/ucp/library.h"

typedef struct {
    ucp_worker_h handle;
    ucp_address_t *address; /* of its NICs alone, so that all atomics go by one of them */
    size_t address_length;
} rx_ucp_worker;

typedef struct {
    ucp_context_h context;
    rx_ucp_worker worker;
    bool reports_failures; /* its endpoints do, where UCX would otherwise end the process */
} rx_ucp_state;

extern __attribute__((visibility("hidden"))) rx_ucp_state rx_ucp;

ucs_status_t rx_ucp_start(void);
/* Has the worker polled from now on, while any window exists. */
void rx_ucp_enlist(void);
void rx_ucp_stop(void);

/* Makes another worker of the context. It has to be destroyed even if that fails. */
ucs_status_t rx_ucp_worker_create(rx_ucp_worker *worker);
void rx_ucp_worker_destroy(rx_ucp_worker *worker);

/* Unless it `reports_failures`, UCX may still call `on_failure`, but need not end its requests. */
ucs_status_t rx_ucp_endpoint_create(const rx_ucp_worker *worker, const void *address,
                                    bool reports_failures, ucp_err_handler_t on_failure,
                                    ucp_ep_h *endpoint);

/* Around every use of the worker and its endpoints: see net/lock.h. */
void rx_ucp_enter(void);
void rx_ucp_leave(void);

int rx_ucp_progress(void);

/* Whether this UCX knows of device memory. */
bool rx_ucp_has_devices(void);

#endif
