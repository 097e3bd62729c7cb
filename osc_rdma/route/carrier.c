#include "route/carrier.h"

#include <stdlib.h>

#include "core/defer.h"
#include "core/packet.h"
#include "host/comm.h"
#include "window/fault.h"

enum {
    PML_LIMIT = 32 * 1024,
    BTL_HEADER_ALLOWANCE = 64, /* some BTLs count their own header against the send size */
    IMMEDIATE_LIMIT = 64, /* sent as a bare header, whose size not every BTL checks */
};

/* The front of a packet that could not go at once. */
typedef struct {
    rx_outlet *outlet;
    size_t length;
    ompi_request_t *request;
} parcel;

_Static_assert(sizeof(parcel) <= RX_CARRIER_HEADROOM, "a parcel fits in front of its message");

struct rx_listener {
    rx_window *win;
    rx_receiver *receiver;
    ompi_request_t *request;
    unsigned char buffer[PML_LIMIT];
};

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

static void on_sent(rx_btl *btl, rx_endpoint *endpoint, mca_btl_base_descriptor_t *descriptor,
                    int status)
{
    (void)btl;
    (void)endpoint;
    depart(descriptor->des_cbdata, status == OPAL_SUCCESS);
}

/* Returns false if the BTL has no room now. */
static bool send_by_btl(rx_outlet *outlet, void *message, size_t length)
{
    const uint32_t flags = MCA_BTL_DES_FLAGS_PRIORITY | MCA_BTL_DES_FLAGS_BTL_OWNERSHIP;
    rx_btl *btl = outlet->link.btl;
    rx_endpoint *endpoint = outlet->link.endpoint;
    if (btl->btl_sendi && length <= IMMEDIATE_LIMIT &&
        btl->btl_sendi(btl, endpoint, NULL, message, length, 0, MCA_BTL_NO_ORDER, flags, RX_BTL_TAG,
                       NULL) == OPAL_SUCCESS) {
        depart(outlet, true);
        return true;
    }

    mca_btl_base_descriptor_t *descriptor = btl->btl_alloc(
        btl, endpoint, MCA_BTL_NO_ORDER, length, flags | MCA_BTL_DES_SEND_ALWAYS_CALLBACK);
    if (!descriptor)
        return false;
    memcpy(descriptor->des_segments[0].seg_addr.pval, message, length);
    descriptor->des_segments[0].seg_len = length;
    descriptor->des_cbfunc = on_sent;
    descriptor->des_cbdata = outlet;
    int code = btl->btl_send(btl, endpoint, descriptor, RX_BTL_TAG);
    if (code >= 0 || code == OPAL_ERR_RESOURCE_BUSY)
        return true;
    btl->btl_free(btl, descriptor);
    if (rx_btl_is_busy(code))
        return false;
    depart(outlet, false);
    return true;
}

/* Returns whether the packet is no longer needed. */
static bool advance(parcel *self)
{
    rx_outlet *outlet = self->outlet;
    unsigned char *message = (unsigned char *)self + RX_CARRIER_HEADROOM;
    if (outlet->link.btl)
        return send_by_btl(outlet, message, self->length);
    if (!self->request)
        self->request =
            rx_comm_send(outlet->win->comm, outlet->rank, RX_TAG_MESSAGE, message, self->length);
    if (self->request && !rx_comm_is_done(self->request))
        return false;
    depart(outlet, self->request && !rx_comm_finish(self->request));
    return true;
}

static rx_work_state retry(void *argument)
{
    if (!advance(argument))
        return RX_WORK_IDLE;
    rx_packet_free(argument);
    return RX_WORK_DONE;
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
                   void *outlet, void *ticket, int status)
{
    (void)btl;
    (void)endpoint;
    (void)address;
    (void)handle;
    rx_ticket_drop(ticket, status == OPAL_SUCCESS ? RX_OK : RX_ERR_TRANSPORT);
    depart(outlet, status == OPAL_SUCCESS);
}

bool rx_carrier_put(rx_outlet *outlet, uint64_t local, uint64_t remote, uint64_t bytes,
                    rx_ticket *ticket)
{
    rx_btl *btl = outlet->link.btl;
    count_unsent(outlet, 1);
    int code = btl->btl_put(btl, outlet->link.endpoint, rx_pointer(local), remote, NULL, NULL,
                            bytes, 0, MCA_BTL_NO_ORDER, on_put, outlet, ticket);
    if (rx_btl_is_busy(code)) {
        depart(outlet, true);
        return false;
    }
    if (code != OPAL_SUCCESS)
        on_put(btl, NULL, NULL, NULL, outlet, ticket, code == 1 ? OPAL_SUCCESS : code);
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

static bool expect(struct rx_listener *self)
{
    self->request = rx_comm_receive(self->win->comm, RX_TAG_MESSAGE, self->buffer, PML_LIMIT);
    return self->request != NULL;
}

static rx_work_state listen_to_pml(void *argument)
{
    struct rx_listener *self = argument;
    if (!rx_comm_is_done(self->request))
        return RX_WORK_IDLE;
    size_t length = self->request->req_status._ucount;
    bool well = !rx_comm_finish(self->request);
    self->request = NULL;
    if (well)
        self->receiver(self->buffer, length);
    if (well && expect(self))
        return RX_WORK_BUSY;
    rx_window_break(self->win, self->win->rank, RX_ERR_TRANSPORT);
    return RX_WORK_DONE;
}

rx_status rx_carrier_start(rx_window *win, rx_receiver *receiver)
{
    if (win->plan.carrier == RX_CARRIER_BTL)
        return rx_btl_listen(receiver);
    struct rx_listener *self = win->listener = malloc(sizeof *self);
    if (!self)
        return RX_ERR_MEMORY;
    self->win = win;
    self->receiver = receiver;
    return expect(self) ? rx_defer(self, listen_to_pml, self, NULL) : RX_ERR_MEMORY;
}

void rx_carrier_stop(rx_window *win)
{
    if (!win->listener)
        return;
    rx_defer_cancel(win->listener);
    rx_comm_withdraw(win->listener->request);
    free(win->listener);
    win->listener = NULL;
}
