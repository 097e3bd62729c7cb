#include "net/pml/tap.h"

#include <ompi/mca/pml/pml.h>

#include "core/threads/mutex.h"
#include "host/map.h"
#include "net/pml/pml.h"

/* A persistent send or receive is started through its request. */
typedef struct {
    ompi_communicator_t *comm;
    int rank, tag;
    bool receives;
} destination;

static const rx_tap *listener;
static mca_pml_base_module_t inner;
static ompi_request_start_fn_t inner_start;
static rx_mutex mutex;
static rx_map *destinations; /* by request */

static bool is_heard(int tag)
{
    return tag < RX_TAG_MESSAGE || tag > RX_TAG_CONTROL;
}

static void tell_send(ompi_communicator_t *comm, int rank, int tag)
{
    if (rank >= 0 && is_heard(tag))
        listener->sending(comm, rank, tag);
}

/* Open MPI's collectives use synchronous sends only to hold a sender back. */
static void tell_mode(ompi_communicator_t *comm, int rank, int tag, mca_pml_base_send_mode_t mode,
                      bool has_ended)
{
    if (rank >= 0 && tag >= 0 && mode == MCA_PML_BASE_SEND_SYNCHRONOUS)
        listener->synchronising(comm, rank, has_ended);
}

static _Atomic unsigned *tell_receive(ompi_communicator_t *comm, int rank, int tag,
                                      rx_tap_receive how)
{
    return rank != MPI_PROC_NULL && is_heard(tag) ? listener->receiving(comm, rank, tag, how)
                                                  : NULL;
}

/* pml/ucx recycles requests as they are, and takes any data in one for a persistent request of its
 * own. */
static int count_down(ompi_request_t *request)
{
    _Atomic unsigned *count = request->req_complete_cb_data;
    request->req_complete_cb_data = NULL;
    --*count;
    return 0;
}

/* If the request has a callback already, or another thread completes it just now, the count never
 * falls. That errs on the safe side. */
static void count_down_when_complete(ompi_request_t *request, _Atomic unsigned *count)
{
    if (!count || request->req_complete_cb)
        return;
    if (REQUEST_COMPLETE(request)) {
        --*count;
        return;
    }
    request->req_complete_cb_data = (void *)count;
    atomic_thread_fence(memory_order_release);
    request->req_complete_cb = count_down;
}

static void *locate(const void *data, size_t count, ompi_datatype_t *type)
{
    return rx_pointer(listener->locate((rx_buffer){rx_address(data), (int64_t)count, type}));
}

static int on_send(const void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                   mca_pml_base_send_mode_t mode, ompi_communicator_t *comm)
{
    tell_send(comm, rank, tag);
    int code = inner.pml_send(locate(data, count, type), count, type, rank, tag, mode, comm);
    tell_mode(comm, rank, tag, mode, true);
    return code;
}

static int on_isend(const void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                    mca_pml_base_send_mode_t mode, ompi_communicator_t *comm,
                    ompi_request_t **request)
{
    tell_send(comm, rank, tag);
    tell_mode(comm, rank, tag, mode, false);
    return inner.pml_isend(locate(data, count, type), count, type, rank, tag, mode, comm, request);
}

static int on_start(size_t count, ompi_request_t **requests);

/* Remembers where a persistent request goes. Open MPI recycles requests, so an entry stays until
 * its request is set up anew. */
static void note_destination(ompi_request_t *request, const destination *noted)
{
    void *copy = malloc(sizeof *noted);
    rx_mutex_enter(&mutex);
    void *old = rx_map_get(destinations, rx_address(request));
    rx_map_set(&destinations, rx_address(request),
               copy ? memcpy(copy, noted, sizeof *noted) : NULL);
    if (copy && request->req_start != on_start) {
        inner_start = request->req_start;
        request->req_start = on_start;
    }
    rx_mutex_leave(&mutex);
    free(old);
}

/* The PML may put a new request in the place of one that it still uses. */
static int on_start(size_t count, ompi_request_t **requests)
{
    int code = OMPI_SUCCESS;
    for (size_t i = 0; i < count && !code; i++) {
        rx_mutex_enter(&mutex);
        void *found = rx_map_get(destinations, rx_address(requests[i]));
        destination to = found ? *(destination *)found : (destination){0};
        rx_mutex_leave(&mutex);
        const ompi_request_t *before = requests[i];
        _Atomic unsigned *unfinished =
            to.receives ? tell_receive(to.comm, to.rank, to.tag, RX_TAP_POSTED) : NULL;
        if (found && !to.receives)
            tell_send(to.comm, to.rank, to.tag);
        code = inner_start(1, &requests[i]);
        if (!code)
            count_down_when_complete(requests[i], unfinished);
        if (found && requests[i] != before)
            note_destination(requests[i], &to);
    }
    return code;
}

static int on_isend_init(const void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                         mca_pml_base_send_mode_t mode, ompi_communicator_t *comm,
                         ompi_request_t **request)
{
    tell_mode(comm, rank, tag, mode, false);
    int code = inner.pml_isend_init(locate(data, count, type), count, type, rank, tag, mode, comm,
                                    request);
    if (!code)
        note_destination(*request, &(destination){comm, rank, tag, false});
    return code;
}

static int on_irecv_init(void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                         ompi_communicator_t *comm, ompi_request_t **request)
{
    int code =
        inner.pml_irecv_init(locate(data, count, type), count, type, rank, tag, comm, request);
    if (!code)
        note_destination(*request, &(destination){comm, rank, tag, true});
    return code;
}

static int on_irecv(void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                    ompi_communicator_t *comm, ompi_request_t **request)
{
    _Atomic unsigned *unfinished = tell_receive(comm, rank, tag, RX_TAP_POSTED);
    int code = inner.pml_irecv(locate(data, count, type), count, type, rank, tag, comm, request);
    if (!code)
        count_down_when_complete(*request, unfinished);
    return code;
}

static int on_mrecv(void *data, size_t count, ompi_datatype_t *type,
                    struct ompi_message_t **message, ompi_status_public_t *status)
{
    return inner.pml_mrecv(locate(data, count, type), count, type, message, status);
}

static int on_imrecv(void *data, size_t count, ompi_datatype_t *type,
                     struct ompi_message_t **message, ompi_request_t **request)
{
    return inner.pml_imrecv(locate(data, count, type), count, type, message, request);
}

/* These calls need the status, whether or not the program wants it. */
#define WITH_STATUS(call, matched, how)                                                            \
    ompi_status_public_t own = {.MPI_SOURCE = MPI_PROC_NULL};                                      \
    status = status == MPI_STATUS_IGNORE ? &own : status;                                          \
    int code = call;                                                                               \
    if ((!code || code == MPI_ERR_TRUNCATE) && (matched))                                          \
        tell_receive(comm, status->MPI_SOURCE, status->MPI_TAG, how);                              \
    return code

static int on_recv(void *data, size_t count, ompi_datatype_t *type, int rank, int tag,
                   ompi_communicator_t *comm, ompi_status_public_t *status)
{
    WITH_STATUS(inner.pml_recv(locate(data, count, type), count, type, rank, tag, comm, status),
                true, RX_TAP_RECEIVED);
}

static int on_probe(int rank, int tag, ompi_communicator_t *comm, ompi_status_public_t *status)
{
    WITH_STATUS(inner.pml_probe(rank, tag, comm, status), true, RX_TAP_PROBED);
}

static int on_iprobe(int rank, int tag, ompi_communicator_t *comm, int *matched,
                     ompi_status_public_t *status)
{
    WITH_STATUS(inner.pml_iprobe(rank, tag, comm, matched, status), *matched, RX_TAP_PROBED);
}

static int on_mprobe(int rank, int tag, ompi_communicator_t *comm, struct ompi_message_t **message,
                     ompi_status_public_t *status)
{
    WITH_STATUS(inner.pml_mprobe(rank, tag, comm, message, status), true, RX_TAP_RECEIVED);
}

static int on_improbe(int rank, int tag, ompi_communicator_t *comm, int *matched,
                      struct ompi_message_t **message, ompi_status_public_t *status)
{
    WITH_STATUS(inner.pml_improbe(rank, tag, comm, matched, message, status), *matched,
                RX_TAP_RECEIVED);
}

void rx_tap_begin(const rx_tap *tap)
{
    listener = tap;
    inner = mca_pml;
    mca_pml.pml_send = on_send;
    mca_pml.pml_isend = on_isend;
    mca_pml.pml_isend_init = on_isend_init;
    mca_pml.pml_recv = on_recv;
    mca_pml.pml_irecv = on_irecv;
    mca_pml.pml_irecv_init = on_irecv_init;
    mca_pml.pml_mrecv = on_mrecv;
    mca_pml.pml_imrecv = on_imrecv;
    mca_pml.pml_probe = on_probe;
    mca_pml.pml_iprobe = on_iprobe;
    mca_pml.pml_mprobe = on_mprobe;
    mca_pml.pml_improbe = on_improbe;
}

void rx_tap_end(void)
{
    mca_pml = inner;
    listener = NULL;
    rx_map_clear(&destinations, free);
}
