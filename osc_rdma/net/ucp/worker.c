#include "net/ucp/worker.h"

#include "host/job.h"
#include "net/lock.h"
#include "net/ucx_hooks.h"

rx_ucp_state rx_ucp;

static pthread_mutex_t mutex = RX_NETWORK_LOCK;
static int descriptor; /* the worker's, for its events */

void rx_ucp_enter(void)
{
    rx_network_enter(&mutex);
}

void rx_ucp_leave(void)
{
    rx_network_leave(&mutex);
}

int rx_ucp_progress(void)
{
    if (!rx_network_try(&mutex))
        return RX_SOURCE_IS_TAKEN;
    unsigned events = rx_ucx.ucp_worker_progress(rx_ucp.worker.handle);
    rx_ucp_leave();
    return (int)events;
}

/* Returns whether the thread may sleep. UCX wants all its work done first. If arming fails for
 * another reason, the thread's ticks still serve. */
static bool prepare(void)
{
    if (!rx_network_try(&mutex))
        return false;
    bool ready = !rx_ucx.ucp_worker_progress(rx_ucp.worker.handle) &&
                 rx_ucx.ucp_worker_arm(rx_ucp.worker.handle) != UCS_ERR_BUSY;
    rx_ucp_leave();
    return ready;
}

ucs_status_t rx_ucp_worker_create(rx_ucp_worker *worker)
{
    ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_worker_attr_t found = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS |
                                             UCP_WORKER_ATTR_FIELD_ADDRESS_FLAGS,
                               .address_flags = UCP_WORKER_ADDRESS_FLAG_NET_ONLY};
    ucp_worker_h handle;
    *worker = (rx_ucp_worker){0};
    ucs_status_t status = rx_ucx.ucp_worker_create(rx_ucp.context, &params, &handle);
    if (status)
        return status;
    status = rx_ucx.ucp_worker_query(handle, &found);
    *worker = (rx_ucp_worker){handle, status ? NULL : found.address, found.address_length};
    return status;
}

void rx_ucp_worker_destroy(rx_ucp_worker *worker)
{
    if (worker->address)
        rx_ucx.ucp_worker_release_address(worker->handle, worker->address);
    if (worker->handle)
        rx_ucx.ucp_worker_destroy(worker->handle);
    *worker = (rx_ucp_worker){0};
}

ucs_status_t rx_ucp_endpoint_create(const rx_ucp_worker *worker, const void *address,
                                    bool reports_failures, ucp_err_handler_t on_failure,
                                    ucp_ep_h *endpoint)
{
    ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = UCP_ERR_HANDLING_MODE_PEER,
        .err_handler = on_failure,
    };
    if (reports_failures)
        params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE;
    return rx_ucx.ucp_ep_create(worker->handle, &params, endpoint);
}

/* A NIC must have every width of atomic that is asked for, so we ask for 64 bits alone. Sharing
 * the context lets one thread register memory while another has the worker. By the estimates, which
 * are the PML's, UCX chooses a transport that scales. */
static ucs_status_t make_context(void)
{
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
        .features = UCP_FEATURE_RMA | UCP_FEATURE_AMO64 | UCP_FEATURE_AM | UCP_FEATURE_WAKEUP,
        .mt_workers_shared = true,
        .estimated_num_eps = rx_ompi_job_size(),
        .estimated_num_ppn = rx_ompi_node_size(),
    };
    ucp_config_t *config;
    ucs_status_t status = rx_ucx.ucp_config_read("MPI", NULL, &config); /* as the PML does */
    if (status)
        return status;
    status =
        rx_ucx.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &rx_ucp.context);
    rx_ucx.ucp_config_release(config);
    return status;
}

ucs_status_t rx_ucp_start(void)
{
    rx_ucx_hooks_follow();
    ucs_status_t status = make_context();
    if (!status)
        status = rx_ucp_worker_create(&rx_ucp.worker);
    return status ? status : rx_ucx.ucp_worker_get_efd(rx_ucp.worker.handle, &descriptor);
}

void rx_ucp_enlist(void)
{
    rx_sources_add((rx_source){descriptor, rx_ucp_progress, prepare});
}

/* The endpoints go with the worker. Closing them first would need the peers, which may have ended.
 */
void rx_ucp_stop(void)
{
    rx_ucp_worker_destroy(&rx_ucp.worker);
    if (rx_ucp.context)
        rx_ucx.ucp_cleanup(rx_ucp.context);
    rx_ucp.context = NULL;
}

bool rx_ucp_has_devices(void)
{
    ucp_context_attr_t found = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    return !rx_ucx.ucp_context_query(rx_ucp.context, &found) &&
           found.memory_types & ~UCS_BIT(UCS_MEMORY_TYPE_HOST);
}
