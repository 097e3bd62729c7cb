#include "observe/counters.h"

#include <opal/mca/base/mca_base_pvar.h>

#include "host/name.h"
#include "observe/usage.h"
#include "progress/defer.h"
#include "progress/thread.h"
#include "window/wait.h"

typedef enum {
    OF_ROUTE,
    OF_RETRIES,
    OF_OFFERS,
    OF_OFFERS_TAKEN_BACK,
    OF_RINGS,
    OF_WAITING,
    OF_PROCESS
} scope;

typedef struct {
    const char *name, *help;
    scope scope;
    rx_route_kind route;
    rx_measure measure;
    bool writing;   /* of retries */
    rx_word *total; /* of the process */
} counter;

#define BY_ROUTE(which, what) .scope = OF_ROUTE, .route = (which), .measure = (what)
#define IN_PROCESS(word) .scope = OF_PROCESS, .total = &(word)

static counter counters[] = {
    {"mapped_ops", "Operations of this rank by loads and stores",
     BY_ROUTE(RX_MAPPED, RX_OPERATIONS)},
    {"single_copy_ops", "Operations of this rank by the single-copy route",
     BY_ROUTE(RX_SINGLE_COPY, RX_OPERATIONS)},
    {"rdma_ops", "Operations of this rank by the rdma route", BY_ROUTE(RX_RDMA, RX_OPERATIONS)},
    {"message_ops", "Operations of this rank by the message route",
     BY_ROUTE(RX_MESSAGE, RX_OPERATIONS)},
    {"mapped_bytes", "Bytes of window memory that this rank has named by loads and stores",
     BY_ROUTE(RX_MAPPED, RX_BYTES)},
    {"single_copy_bytes",
     "Bytes of window memory that this rank has named by the single-copy route",
     BY_ROUTE(RX_SINGLE_COPY, RX_BYTES)},
    {"rdma_bytes", "Bytes of window memory that this rank has named by the rdma route",
     BY_ROUTE(RX_RDMA, RX_BYTES)},
    {"message_bytes", "Bytes of window memory that this rank has named by the message route",
     BY_ROUTE(RX_MESSAGE, RX_BYTES)},
    {"single_copy_round_trips", "Batches that this rank has left in an inbox",
     BY_ROUTE(RX_SINGLE_COPY, RX_ROUND_TRIPS)},
    {"rdma_round_trips", "Fetching atomics, and flushes that had transfers to finish",
     BY_ROUTE(RX_RDMA, RX_ROUND_TRIPS)},
    {"message_round_trips", "Batches of this rank that asked for an answer",
     BY_ROUTE(RX_MESSAGE, RX_ROUND_TRIPS)},
    {"offers", "Batches that this rank has made on the rdma route", .scope = OF_OFFERS},
    {"offers_taken_back", "Those of them that it carried out itself",
     .scope = OF_OFFERS_TAKEN_BACK},
    {"doorbell_rings", "Times that this rank has tried to wake a target's progress thread",
     .scope = OF_RINGS},
    {"wait_nanoseconds", "Time that this rank has waited for others", .scope = OF_WAITING},
    {"put_retry_count", "Puts posted again because the BTL was out of resources",
     .scope = OF_RETRIES, .writing = true},
    {"get_retry_count", "Gets posted again because the BTL was out of resources",
     .scope = OF_RETRIES, .writing = false},
    {"registrations", "Memory registrations with a BTL", IN_PROCESS(rx_registrations)},
    {"deregistrations", "Memory registrations released", IN_PROCESS(rx_deregistrations)},
    {"callback_passes", "Runs of the progress callback", IN_PROCESS(rx_callback_passes)},
    {"callback_work", "Pieces of deferred work and polling in those runs",
     IN_PROCESS(rx_defer_calls)},
    {"thread_polls", "Calls of progress by the progress thread", IN_PROCESS(rx_thread_polls)},
};

static bool (*is_ours)(const ompi_win_t *win);

static uint64_t value_of(const counter *self, const ompi_win_t *ompi_win)
{
    if (self->scope == OF_PROCESS)
        return *self->total;
    if (!is_ours(ompi_win))
        return 0;
    const rx_window *win = rx_window_of(ompi_win);
    if (self->scope == OF_ROUTE)
        return rx_usage(win, self->route, self->measure);
    const rx_routing *routing = rx_routing_of(win);
    if (self->scope == OF_RETRIES)
        return routing->retries[self->writing];
    if (self->scope == OF_RINGS)
        return routing->rings;
    if (self->scope == OF_WAITING)
        return win->waited;
    return self->scope == OF_OFFERS ? routing->offers : routing->offers_taken_back;
}

static int read_counter(const mca_base_pvar_t *variable, void *value, void *object)
{
    const counter *self = variable->ctx;
    if (self->scope == OF_RETRIES)
        *(unsigned long *)value = value_of(self, object);
    else
        *(unsigned long long *)value = value_of(self, object);
    return OMPI_SUCCESS;
}

static int start_timing(mca_base_pvar_t *variable, mca_base_pvar_event_t event, void *object,
                        int *count)
{
    (void)variable;
    (void)object;
    if (event == MCA_BASE_PVAR_HANDLE_BIND) {
        *count = 1;
        rx_waiting.timed = true;
    }
    return OMPI_SUCCESS;
}

/* The counts of retries have the type of stock osc/rdma's. */
static void register_under(const char *component, counter *self)
{
    mca_base_pvar_register(
        "ompi", "osc", component, self->name, self->help, OPAL_INFO_LVL_4,
        MCA_BASE_PVAR_CLASS_COUNTER,
        self->scope == OF_RETRIES ? MCA_BASE_VAR_TYPE_UNSIGNED_LONG
                                  : MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG,
        NULL, self->scope == OF_PROCESS ? MCA_BASE_VAR_BIND_NO_OBJECT : MCA_BASE_VAR_BIND_MPI_WIN,
        MCA_BASE_PVAR_FLAG_READONLY | MCA_BASE_PVAR_FLAG_CONTINUOUS | MCA_BASE_PVAR_FLAG_IWG,
        read_counter, NULL, self->scope == OF_WAITING ? start_timing : NULL, self);
}

void rx_counters_register(bool (*serves)(const ompi_win_t *win))
{
    is_ours = serves;
    for (size_t i = 0; i < RX_COUNT_OF(counters); i++) {
        register_under(RX_COMPONENT_NAME, &counters[i]);
        if (rx_is_renamed())
            register_under(RX_OWN_NAME, &counters[i]);
    }
}
