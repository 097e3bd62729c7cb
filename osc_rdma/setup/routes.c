#include "setup/routes.h"

#include "route/mapped/mapped.h"
#include "route/message/message.h"
#include "route/rdma/rdma.h"
#include "route/single_copy/single_copy.h"

const rx_route *const rx_routes[RX_ROUTE_COUNT] = {
    [RX_MAPPED] = &rx_mapped_route,
    [RX_SINGLE_COPY] = &rx_single_copy_route,
    [RX_RDMA] = &rx_rdma_route,
    [RX_MESSAGE] = &rx_message_route,
};
