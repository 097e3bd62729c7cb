#include "net/pml/port.h"

#include <stdlib.h>

#include "core/threads/mutex.h"
#include "progress/defer.h"
#include "progress/poll.h"

struct rx_port {
    rx_port *previous, *next; /* under the ring's mutex, as is `users` */
    unsigned users;
    ompi_communicator_t *comm;
    rx_tag tag;
    size_t capacity;
    rx_receiver *receiver;
    ompi_request_t *request; /* the deferred work's, while the port is in the ring */
    _Atomic bool queued, closing;
    rx_loss loss;
    _Alignas(uint64_t) unsigned char buffer[];
};

static struct {
    rx_mutex mutex;
    rx_port *turn;
    bool queued;
} ring;

static rx_work_state deliver(void *argument);

static void wake(rx_port *self)
{
    rx_defer_once(&self->queued, self, deliver, self);
}

/* Runs inside the PML, just before the request counts as done. */
static int on_arrival(ompi_request_t *request)
{
    RX_EXCLUDE_THREAD();
    wake(__atomic_load_n(&request->req_complete_cb_data, __ATOMIC_ACQUIRE));
    return OMPI_SUCCESS;
}

/* Posts the receive from any source. The program may have promised to post none, and pml/ob1 then
 * looks for none. That promise does not cover us, so it is withdrawn from the PML. */
static bool expect(rx_port *self)
{
    RX_ASSERT(!self->request);
    if (OMPI_COMM_CHECK_ASSERT_NO_ANY_SOURCE(self->comm))
        self->comm->c_assertions &= ~OMPI_COMM_ASSERT_NO_ANY_SOURCE;
    self->request =
        rx_pml_receive(self->comm, MPI_ANY_SOURCE, self->tag, self->buffer, self->capacity);
    if (!self->request)
        return false;
    __atomic_store_n(&self->request->req_complete_cb_data, self, __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release);
    self->request->req_complete_cb = on_arrival;
    return true;
}

/* Frees the request, which is done, and hands on its message if it has one. */
static bool take_message(rx_port *self)
{
    RX_ASSERT(rx_pml_is_done(self->request));
    size_t length = self->request->req_status._ucount;
    bool cancelled = self->request->req_status._cancelled;
    self->request->req_complete_cb = NULL;
    self->request->req_complete_cb_data = NULL; /* see count_down in net/pml/tap.c */
    bool well = !rx_pml_finish(self->request);
    self->request = NULL;
    if (well && !cancelled)
        self->receiver(self->buffer, length);
    return well;
}

static rx_work_state deliver(void *argument)
{
    rx_port *self = argument;
    if (self->closing)
        return RX_WORK_DONE;
    if (!rx_pml_is_done(self->request))
        return RX_WORK_IDLE;
    if (!take_message(self) || !expect(self)) {
        self->loss = RX_ALL_UNREACHED;
        return RX_WORK_DONE;
    }
    self->queued = false;
    return rx_pml_is_done(self->request) && !atomic_exchange(&self->queued, true) ? RX_WORK_BUSY
                                                                                  : RX_WORK_DONE;
}

/* If another thread completes a receive while we set its callback, nobody is woken. So each pass
 * also looks at one port in turn. If the program has promised mpi_assert_no_any_source since the
 * receive was posted, it may have missed its message, and is posted anew. */
static rx_work_state look_at_next(void *unused)
{
    (void)unused;
    rx_mutex_enter(&ring.mutex);
    rx_port *port = ring.turn;
    ring.queued = port != NULL;
    if (port) {
        ring.turn = port->next;
        if (port->request && rx_pml_is_done(port->request))
            wake(port);
        else if (port->request && OMPI_COMM_CHECK_ASSERT_NO_ANY_SOURCE(port->comm))
            ompi_request_cancel(port->request);
    }
    rx_mutex_leave(&ring.mutex);
    return port ? RX_WORK_IDLE : RX_WORK_DONE;
}

static rx_port *join(const ompi_communicator_t *comm, rx_tag tag)
{
    for (rx_port *port = ring.turn; port; port = port->next == ring.turn ? NULL : port->next) {
        if (port->comm == comm && port->tag == tag) {
            port->users++;
            return port;
        }
    }
    return NULL;
}

static bool enter_ring(rx_port *self)
{
    rx_mutex_enter(&ring.mutex);
    self->next = ring.turn ? ring.turn : self;
    self->previous = ring.turn ? ring.turn->previous : self;
    self->next->previous = self->previous->next = ring.turn = self;
    bool watched = ring.queued = ring.queued || !rx_defer(&ring, look_at_next, NULL, NULL);
    rx_mutex_leave(&ring.mutex);
    return watched;
}

/* Creation is collective, so no two threads open ports on one communicator at once. */
rx_port *rx_port_open(ompi_communicator_t *comm, rx_tag tag, size_t capacity, rx_receiver *receiver)
{
    rx_mutex_enter(&ring.mutex);
    rx_port *self = join(comm, tag);
    rx_mutex_leave(&ring.mutex);
    if (self || !(self = malloc(sizeof *self + capacity)))
        return self;
    *self =
        (rx_port){.users = 1, .comm = comm, .tag = tag, .capacity = capacity, .receiver = receiver};
    if (!expect(self)) {
        free(self);
        return NULL;
    }
    if (enter_ring(self))
        return self;
    rx_port_close(self);
    return NULL;
}

static bool leave_ring(rx_port *self)
{
    rx_mutex_enter(&ring.mutex);
    bool last = --self->users == 0;
    if (last) {
        self->next->previous = self->previous;
        self->previous->next = self->next;
        ring.turn = self->next == self ? NULL : self->next;
    }
    rx_mutex_leave(&ring.mutex);
    return last;
}

void rx_port_close(rx_port *port)
{
    if (!port || !leave_ring(port))
        return;
    port->closing = true;
    rx_defer_cancel(port);
    if (port->request) {
        if (!rx_pml_is_done(port->request))
            ompi_request_cancel(port->request);
        for (unsigned turns = 0; !rx_pml_is_done(port->request);)
            rx_pause(&turns);
        /* The receive may have caught a message for a window that another thread has just made. */
        take_message(port);
    }
    rx_defer_cancel(port);
    free(port);
    /* One more pass lets the ring's deferred work end, in case the progress callback is removed
     * with this window. */
    rx_defer_run();
}

const rx_loss *rx_port_loss(const rx_port *port)
{
    return &port->loss;
}

ompi_communicator_t *rx_port_communicator(const rx_port *port)
{
    return port->comm;
}
