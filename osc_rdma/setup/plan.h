/* Choosing a window's routes, networks, locks and atomicity domain, and telling each layer. */
#ifndef RX_SETUP_PLAN_H
#define RX_SETUP_PLAN_H

#include "setup/context.h"

void rx_plan_choose(rx_setup *self);

#endif
