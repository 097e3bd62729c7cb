/* The networks that this build has. A new one is entered here. */
#ifndef RX_NET_NETWORKS_H
#define RX_NET_NETWORKS_H

#include "net/rma.h"
#include "net/send.h"

enum {
    RX_CARRIER_COUNT = 5
};

/* Best first. The last reaches every rank. */
extern const rx_carrier *const rx_carriers[RX_CARRIER_COUNT];

/* Lists the RMA networks that reach our sampled peers in a group, and returns their number. One
 * that the CPU can stand in for need not reach this rank itself. Where UCP or libfabric serves,
 * BTLs count only if the user has named one. Not collective. */
size_t rx_networks_survey(ompi_group_t *group, bool btl_is_named, const rx_rma *list[RX_MOST_RMAS]);

/* The network with this index, which a survey has listed. */
const rx_rma *rx_networks_rma(int index);

/* Whether the PML has a network of its own, and does not send over the BTLs. */
bool rx_networks_pml_is_separate(void);

/* Whether we drive the PML's libfabric ourselves for a group. Not collective. */
bool rx_networks_drive_fabric(ompi_group_t *group);

/* Whether this build can drive UCX itself, and whether the PML is the one under which it does. */
bool rx_networks_have_ucx(void);
bool rx_networks_pml_is_ucx(void);

/* While components start, if the rdma route is allowed. */
void rx_networks_start(bool btl_is_named, bool progress_threads, bool mpi_threads);

typedef struct {
    rx_offload ucx_offload, fabric_offload;
    bool names_ucx, names_fabric;
    bool own_tcp, own_fabric, fabric_devices, progress_thread;
} rx_network_settings;

/* Passes on the user's settings, before a survey. */
void rx_networks_configure(rx_network_settings settings);

#endif
