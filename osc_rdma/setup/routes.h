/* The routes that this build has. A new one is entered here. */
#ifndef RX_SETUP_ROUTES_H
#define RX_SETUP_ROUTES_H

#include "route/table.h"

/* By kind. */
extern const rx_route *const rx_routes[RX_ROUTE_COUNT];

#endif
