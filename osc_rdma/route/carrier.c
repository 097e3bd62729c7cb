#include "route/carrier.h"

#include "core/defer.h"
#include "core/packet.h"
#include "host/comm.h"
#include "host/thread.h"
#include "window/fault.h"

enum {
    PML_LIMIT = 32 * 1024,
    BTL_HEADER_ALLOWANCE = 64, /* some BTLs count their own header against the send size */
    COPY_LIMIT = 2048,
};

/* The front of a packet that could not go at once. */
typedef struct {
    rx_outlet *outlet;
    size_t length;
    ompi_request_t *request;
} parcel;

_Static_assert(sizeof(parcel) <= RX_CARRIER_HEADROOM, "a parcel fits in front of its message");

static void count_unsent(rx_outlet *outlet, int delta)
{
    rx_window *win = outlet->win;
    rx_count(&outlet->unsent, delta);
    rx_count(&win->unsent, delta);
}

static void depart(rx_outlet *outlet, bool well)
{
    if (!well)
        rx_window_break(outlet->win, outlet->rank, RX_ERR_TRANSPORT);
    count_unsent(outlet, -1);
}

static void on_copy_sent(rx_btl *btl, rx_endpoint *endpoint, mca_btl_base_descriptor_t *descriptor,
                         int status)
{
    (void)btl;
    (void)endpoint;
    rx_outlet *outlet = descriptor->des_cbdata;
    /* Another thread may have sent it, and counted it last. */
    (void)atomic_load_explicit(&outlet->unsent, memory_order_acquire);
    depart(outlet, status == OPAL_SUCCESS);
}

static void on_packet_sent(rx_btl *btl, rx_endpoint *endpoint,
                           mca_btl_base_descriptor_t *descriptor, int status)
{
    (void)btl;
    (void)endpoint;
    parcel *self = descriptor->des_cbdata;
    depart(self->outlet, status == OPAL_SUCCESS);
    rx_packet_free(self);
}

static unsigned char *message_of(parcel *self)
{
    return (unsigned char *)self + RX_CARRIER_HEADROOM;
}

/* A short message is copied, unless the BTL has no buffer for it; some never have. */
static mca_btl_base_descriptor_t *describe(parcel *self)
{
    rx_link link = self->outlet->link;
    mca_btl_base_descriptor_t *descriptor = NULL;
    if (self->length <= COPY_LIMIT)
        descriptor = rx_btl_copy_message(link, message_of(self), self->length);
    if (descriptor) {
        descriptor->des_cbfunc = on_copy_sent;
        descriptor->des_cbdata = self->outlet;
        return descriptor;
    }
    descriptor = rx_btl_lend_message(link, message_of(self), self->length);
    if (descriptor) {
        descriptor->des_cbfunc = on_packet_sent;
        descriptor->des_cbdata = self;
    }
    return descriptor;
}

static void finish(parcel *self, bool well)
{
    depart(self->outlet, well);
    rx_packet_free(self);
}

/* Both return false, and leave the packet ours, if they must be called again. */
static bool send_by_btl(parcel *self)
{
    rx_link link = self->outlet->link;
    if (rx_btl_send_at_once(link, message_of(self), self->length)) {
        finish(self, true);
        return true;
    }
    mca_btl_base_descriptor_t *descriptor = describe(self);
    if (!descriptor)
        return false;
    bool copied = descriptor->des_cbfunc == on_copy_sent;
    int code = link.btl->btl_send(link.btl, link.endpoint, descriptor, RX_BTL_TAG);
    if (code >= 0 || code == OPAL_ERR_RESOURCE_BUSY) {
        rx_packet_free(copied ? self : NULL);
        return true;
    }
    link.btl->btl_free(link.btl, descriptor);
    if (rx_btl_is_busy(code))
        return false;
    finish(self, false);
    return true;
}

static bool send_by_pml(parcel *self)
{
    const rx_outlet *outlet = self->outlet;
    if (!self->request)
        self->request = rx_comm_send(outlet->win->comm, outlet->rank, RX_TAG_MESSAGE,
                                     message_of(self), self->length);
    if (self->request && !rx_comm_is_done(self->request))
        return false;
    finish(self, self->request && !rx_comm_finish(self->request));
    return true;
}

static rx_work_state retry(void *argument)
{
    parcel *self = argument;
    bool gone = self->outlet->link.btl ? send_by_btl(self) : send_by_pml(self);
    if (!gone)
        rx_thread_note(&rx_thread_signs.backlog);
    return gone ? RX_WORK_DONE : RX_WORK_IDLE;
}

/* A packet that the PML still reads cannot be freed. */
static void discard(void *argument)
{
    parcel *self = argument;
    depart(self->outlet, false);
    if (!self->request)
        rx_packet_free(self);
}

void rx_carrier_send(rx_outlet *outlet, unsigned char *packet, size_t length)
{
    parcel *self = (parcel *)packet;
    *self = (parcel){outlet, length, NULL};
    count_unsent(outlet, 1);
    if (retry(self) != RX_WORK_DONE && rx_defer(outlet->win, retry, self, discard))
        discard(self);
}

static void on_put(rx_btl *btl, rx_endpoint *endpoint, void *address, rx_handle *handle,
                   void *outlet, void *completion, int status)
{
    (void)btl;
    (void)endpoint;
    (void)address;
    (void)handle;
    rx_completion_drop(completion, status == OPAL_SUCCESS ? RX_OK : RX_ERR_TRANSPORT);
    depart(outlet, status == OPAL_SUCCESS);
}

bool rx_carrier_put(rx_outlet *outlet, uint64_t local, uint64_t remote, uint64_t bytes,
                    rx_completion *completion)
{
    rx_btl *btl = outlet->link.btl;
    count_unsent(outlet, 1);
    int code = btl->btl_put(btl, outlet->link.endpoint, rx_pointer(local), remote, NULL, NULL,
                            bytes, 0, MCA_BTL_NO_ORDER, on_put, outlet, completion);
    if (rx_btl_is_busy(code)) {
        depart(outlet, true);
        return false;
    }
    if (code != OPAL_SUCCESS)
        on_put(btl, NULL, NULL, NULL, outlet, completion, code == 1 ? OPAL_SUCCESS : code);
    return true;
}

void rx_outlet_init(rx_outlet *outlet, rx_window *win, int rank)
{
    *outlet = (rx_outlet){.win = win, .rank = rank, .limit = PML_LIMIT};
    if (win->plan.carrier != RX_CARRIER_BTL)
        return;
    outlet->link = rx_btl_send_link(win->host->w_group, rank);
    outlet->limit =
        rx_min(outlet->link.btl->btl_max_send_size, RX_PACKET_BYTES) - BTL_HEADER_ALLOWANCE;
}

rx_status rx_carrier_start(rx_window *win, rx_receiver *receiver)
{
    if (win->plan.carrier == RX_CARRIER_BTL)
        return rx_btl_listen(receiver);
    win->port = rx_port_open(win->comm, RX_TAG_MESSAGE, PML_LIMIT, receiver);
    return win->port ? RX_OK : RX_ERR_MEMORY;
}

void rx_carrier_stop(rx_window *win)
{
    rx_port_close(win->port);
    win->port = NULL;
}
