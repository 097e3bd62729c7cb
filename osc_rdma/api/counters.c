/* The performance variables of MPI_T. */
#include <opal/mca/base/mca_base_pvar.h>

#include "api/entries.h"
#include "api/settings.h"
#include "host/thread.h"
#include "window/peer.h"

typedef struct {
    const char *name, *help;
    rx_route_kind route;
    rx_word *total; /* for those of the whole process */
} counter;

static counter counters[] = {
    {"mapped_ops", "Operations of this rank by loads and stores", RX_MAPPED, NULL},
    {"single_copy_ops", "Operations of this rank by the single-copy route", RX_SINGLE_COPY, NULL},
    {"rdma_ops", "Operations of this rank by the rdma route", RX_RDMA, NULL},
    {"message_ops", "Operations of this rank by the message route", RX_MESSAGE, NULL},
    {"registrations", "Memory registrations with a BTL", RX_RDMA, &rx_registrations},
    {"deregistrations", "Memory registrations released", RX_RDMA, &rx_deregistrations},
    {"callback_passes", "Runs of the progress callback", RX_MESSAGE, &rx_callback_passes},
    {"thread_polls", "Calls of progress by the progress thread", RX_MESSAGE, &rx_thread_polls},
};

static uint64_t count_operations(const ompi_win_t *host, rx_route_kind route)
{
    if (!rx_serves(host))
        return 0;
    const rx_window *win = rx_window_of(host);
    uint64_t count = 0;
    for (int rank = 0; rank < win->size; rank++) {
        const rx_peer *peer = win->peers[rank];
        if (peer && peer->route == route)
            count += peer->operations;
    }
    return count;
}

static int read_counter(const mca_base_pvar_t *variable, void *value, void *object)
{
    const counter *self = variable->ctx;
    *(unsigned long long *)value =
        self->total ? *self->total : count_operations(object, self->route);
    return OMPI_SUCCESS;
}

void rx_counters_register(const mca_base_component_t *component)
{
    for (size_t i = 0; i < RX_COUNT_OF(counters); i++) {
        counter *self = &counters[i];
        mca_base_component_pvar_register(
            component, self->name, self->help, OPAL_INFO_LVL_4, MCA_BASE_PVAR_CLASS_COUNTER,
            MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, NULL,
            self->total ? MCA_BASE_VAR_BIND_NO_OBJECT : MCA_BASE_VAR_BIND_MPI_WIN,
            MCA_BASE_PVAR_FLAG_READONLY | MCA_BASE_PVAR_FLAG_CONTINUOUS, read_counter, NULL, NULL,
            self);
    }
}
