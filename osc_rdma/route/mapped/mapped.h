/* The mapped route: loads and stores, so each operation is complete at once. The commonest calls
 * take a shortcut around it: see api/shortcuts.h. */
#ifndef RX_ROUTE_MAPPED_MAPPED_H
#define RX_ROUTE_MAPPED_MAPPED_H

#include "route/table.h"

extern const rx_route rx_mapped_route;

#endif
