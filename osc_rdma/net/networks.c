#include "net/networks.h"

#include "core/part.h"
#include "host/sampled_peers.h"
#include "net/btl/bml.h"
#include "net/btl/rma.h"
#include "net/btl/send.h"
#include "net/ip/doorbell.h"
#include "net/ofi/ofi.h"
#include "net/pml/pml.h"
#include "net/pml/send.h"
#include "net/tcp/tcp.h"
#include "net/ucp/ucp.h"

const rx_carrier *const rx_carriers[RX_CARRIER_COUNT] = {
    &rx_ofi_carrier, &rx_tcp_carrier, &rx_btl_carrier, &rx_ucp_carrier, &rx_pml_carrier};

static const rx_rma *_Atomic known[RX_MOST_RMAS];

/* Gives a network its index on first sight. False if there are too many. */
static bool enter(rx_rma *rma)
{
    static rx_mutex mutex;
    rx_mutex_enter(&mutex);
    int index = 0;
    while (index < RX_MOST_RMAS && known[index] && known[index] != rma)
        index++;
    if (index < RX_MOST_RMAS && !known[index]) {
        rma->index = index;
        known[index] = rma;
    }
    rx_mutex_leave(&mutex);
    return index < RX_MOST_RMAS;
}

static bool reaches_all(const rx_rma *rma, ompi_group_t *group)
{
    int excused = rma->can.coherent && rma->can.put_unit == 1 ? ompi_group_rank(group) : -1;
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (rank != excused && rx_is_sampled_peer(group, rank) && !rx_rma_reaches(rma, group, rank))
            return false;
    }
    return true;
}

size_t rx_networks_survey(ompi_group_t *group, bool btl_is_named, const rx_rma *list[RX_MOST_RMAS])
{
    bool by_fabric = rx_ofi_carrier.reaches(group);
    rx_rma *found[1 + RX_MOST_RMAS] = {by_fabric ? rx_ofi_find_rma(group) : rx_ucp_find_rma(group)};
    size_t count = found[0] != NULL, listed = 0;
    if (btl_is_named || !(by_fabric || rx_ucp_carrier.reaches(group)))
        count += rx_btl_find_rmas(group, found + count);
    for (size_t i = 0; i < count; i++) {
        if (reaches_all(found[i], group) && enter(found[i]))
            list[listed++] = found[i];
    }
    return listed;
}

const rx_rma *rx_networks_rma(int index)
{
    RX_ASSERT(index >= 0 && index < RX_MOST_RMAS && known[index]);
    return atomic_load_explicit(&known[index], memory_order_relaxed);
}

bool rx_networks_pml_is_separate(void)
{
    return !rx_bml_serves_pml();
}

bool rx_networks_drive_fabric(ompi_group_t *group)
{
    return rx_ofi_carrier.reaches(group);
}

bool rx_networks_have_ucx(void)
{
    return rx_ucp_is_built;
}

bool rx_networks_pml_is_ucx(void)
{
    return rx_pml_is_ucx();
}

void rx_networks_start(bool btl_is_named, bool progress_threads, bool mpi_threads)
{
    if (btl_is_named || !rx_ucp_is_built || !rx_pml_is_ucx())
        rx_bml_start(progress_threads, mpi_threads);
}

void rx_networks_configure(rx_network_settings settings)
{
    rx_ucp_configure(settings.ucx_offload, settings.names_ucx);
    rx_ofi_configure((rx_ofi_settings){.is_allowed = settings.own_fabric,
                                       .is_named = settings.names_fabric,
                                       .tries_devices = settings.fabric_devices,
                                       .offload = settings.fabric_offload});
    rx_tcp_configure(settings.own_tcp);
    rx_doorbell_configure(settings.progress_thread);
}

static void stop_part(void)
{
    for (int index = 0; index < RX_MOST_RMAS; index++)
        known[index] = NULL;
    rx_btl_forget_rmas();
    rx_sources_forget();
    rx_ucp_forget();
    rx_ofi_forget();
    rx_tcp_forget();
    rx_doorbell_close();
    rx_ip_forget();
}

RX_PART(RX_STAGE_NETWORKS, NULL, stop_part);
