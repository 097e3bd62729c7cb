#include "setup/facts.h"

#include <string.h>

#include "setup/module.h"

const char *const rx_fact_keys[RX_FACT_COUNT] = {
    [RX_FACT_ROUTES] = "rdmax_routes",         [RX_FACT_BTL] = "rdmax_btl",
    [RX_FACT_REGISTERED] = "rdmax_registered", [RX_FACT_ATOMICITY] = "rdmax_atomicity",
    [RX_FACT_CARRIER] = "rdmax_carrier",       [RX_FACT_DEVICE_MEMORY] = "rdmax_device_memory",
    [RX_FACT_THREAD] = "rdmax_thread",
};

static const char *list_routes(const rx_window *win, char room[RX_FACT_BYTES])
{
    const rx_route *const *reached = rx_routing_of(win)->used;
    char *end = room;
    for (int kind = 0; kind < RX_ROUTE_COUNT; kind++) {
        if (reached[kind])
            end = stpcpy(stpcpy(end, end == room ? "" : ","), reached[kind]->name);
    }
    return room;
}

const char *rx_fact_value(const rx_window *win, rx_fact fact, char room[RX_FACT_BYTES])
{
    static const char *const domains[] = {"cpu", "network", "lock-free"};
    const rx_carrier *carrier = rx_routing_of(win)->carrier;
    switch (fact) {
    case RX_FACT_ROUTES:
        return list_routes(win, room);
    case RX_FACT_BTL:
        return win->memory.rma ? win->memory.rma->name : "none";
    case RX_FACT_REGISTERED:
        return rx_rma_registers(win->memory.rma) ? "true" : "false";
    case RX_FACT_ATOMICITY:
        return domains[*rx_domain_of(win)];
    case RX_FACT_CARRIER:
        return carrier ? carrier->name : "none";
    case RX_FACT_THREAD:
        return rx_window_has_thread(win) ? "true" : "false";
    default:
        if (!rx_plan_of(win)->devices)
            return "none";
        return rx_plan_of(win)->uses_rdma ? "direct" : "staged";
    }
}
