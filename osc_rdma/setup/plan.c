#include "setup/plan.h"

#include "route/message/sync.h"
#include "route/rdma_without_atomics/route.h"
#include "route/single_copy/single_copy.h"
#include "route/sync/direct.h"
#include "setup/routes.h"
#include "setup/survey.h"

/* The best route to the other ranks of this node that needs no network, or RX_ROUTE_COUNT. */
static rx_route_kind near_shortcut(const rx_setup *self, bool named)
{
    if (self->win->local_size == 1 || (self->mapped && rx_setup_allows(self, RX_MAPPED)))
        return RX_MAPPED;
    return self->single_copy && !named ? RX_SINGLE_COPY : RX_ROUTE_COUNT;
}

static void check_routes(rx_setup *self, bool named)
{
    const rx_plan *plan = rx_plan_of(self->win);
    if (plan->near != RX_MESSAGE && (self->one_node || plan->far != RX_MESSAGE))
        return;
    if (named)
        rx_setup_fail(
            self, RX_ERR_SETUP,
            "osc_rdmax_btls names \"%s\", but no such network with put, get and fetching "
            "atomics reaches every rank. Add it to --mca btl (ucp needs pml/ucx), or unset "
            "osc_rdmax_btls.",
            rx_setting_text(rx_settings.btls));
    else if (!rx_setup_allows(self, RX_MESSAGE))
        rx_setup_fail(self, RX_ERR_SETUP,
                      "none of the routes that osc_rdmax_routes allows reaches every rank. Add "
                      "\"message\" to it, or leave it unset.");
}

/* The edges of an unaligned put go by atomics, which a network need not have on a device. */
static bool network_may_reach_devices(const rx_setup *self)
{
    const rx_rma *rma = self->common_rma;
    return (self->flags & RX_FLAG_HMEM) && rma && rma->can.reaches_devices &&
           rma->can.put_unit == 1;
}

static rx_obstacle obstacle_to_mapping(const rx_setup *self)
{
    int flavor = self->win->flavor;
    if (flavor == MPI_WIN_FLAVOR_CREATE || flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return RX_USERS_MEMORY;
    return rx_setup_allows(self, RX_MAPPED) ? RX_NO_ROOM : RX_MAPPED_IS_OFF;
}

static rx_obstacle obstacle_to_single_copy(const rx_setup *self)
{
    if (!rx_setup_allows(self, RX_SINGLE_COPY))
        return RX_SINGLE_COPY_IS_OFF;
    return self->single_copy ? RX_BTL_IS_NAMED : RX_COPY_FORBIDDEN;
}

static rx_obstacle obstacle_to_rdma(const rx_setup *self)
{
    if (!rx_setup_allows(self, RX_RDMA))
        return self->registration_failed ? RX_REGISTRATION_FAILED : RX_RDMA_IS_OFF;
    return rx_plan_of(self->win)->devices && self->common_rma ? RX_DEVICE_UNREACHED
                                                              : RX_NO_RDMA_BTL;
}

static unsigned find_obstacles(const rx_setup *self)
{
    const rx_plan *plan = rx_plan_of(self->win);
    unsigned found = self->sharing == RX_SHARE_NOTHING ? 1U << RX_UNSHARED : 0;
    if (plan->self == RX_RDMA)
        return found | 1U << RX_ALIGNED_PUTS;
    if (plan->near != RX_MAPPED)
        found |= 1U << obstacle_to_mapping(self);
    if (plan->near != RX_MAPPED && plan->near != RX_SINGLE_COPY)
        found |= 1U << obstacle_to_single_copy(self);
    if (!self->one_host && plan->far == RX_MESSAGE)
        found |= 1U << obstacle_to_rdma(self);
    return found;
}

/* Selects the RMA network, which from here on decides about registration, and the routes. Within a
 * host messages are better, since a shared-memory BTL's atomics are messages too. */
static void choose_routes(rx_setup *self)
{
    rx_plan *plan = rx_plan_of(self->win);
    bool rdma =
        rx_setup_allows(self, RX_RDMA) && (!plan->devices || network_may_reach_devices(self));
    bool named = rdma && !(self->flags & RX_FLAG_UNNAMED);
    rx_route_kind shortcut = near_shortcut(self, named);
    bool last_resort =
        (shortcut == RX_ROUTE_COUNT || !self->one_node) && !rx_setup_allows(self, RX_MESSAGE);
    const rx_rma *rma = rdma && (named || !self->one_host || last_resort) ? self->common_rma : NULL;
    self->win->memory.rma = rma;
    self->win->memory.reaches_devices = rma && network_may_reach_devices(self);

    plan->self = RX_MAPPED;
    plan->far = rma ? RX_RDMA : RX_MESSAGE;
    plan->near = shortcut == RX_ROUTE_COUNT ? plan->far : shortcut;
    /* The edges of unaligned puts go by the NIC's atomics, which a CPU's store could race. */
    if (rma && rma->can.put_unit > 1)
        plan->self = plan->near = RX_RDMA;
    plan->uses_rdma = rma && (!self->one_node || plan->near == RX_RDMA);
    plan->obstacles = find_obstacles(self);
    check_routes(self, named);
}

static bool uses_network_atomics(const rx_setup *self)
{
    return rx_plan_of(self->win)->uses_rdma && self->win->memory.rma->can.atomics;
}

/* Whether some rank changes words of the state by the network's atomics. */
static bool state_goes_by_network(const rx_setup *self)
{
    return uses_network_atomics(self) && !(self->one_node && rx_setup_allows(self, RX_MAPPED));
}

static rx_path path_for(const rx_setup *self, rx_route_kind kind, bool near)
{
    rx_path path = {rx_routes[kind], kind == RX_SINGLE_COPY ? &rx_single_copy_sync : &rx_cpu_sync};
    if (kind == RX_MESSAGE)
        path.sync = &rx_message_sync;
    else if (kind == RX_RDMA && !uses_network_atomics(self))
        path = (rx_path){&rx_rdma_without_atomics_route, &rx_rdma_without_atomics_sync};
    /* Unless the NIC's atomics agree with the CPU's, even a rank's own state goes by the NIC. */
    else if (state_goes_by_network(self) && !(near && self->win->memory.rma->can.coherent))
        path.sync = &rx_network_sync;
    return path;
}

static void set_routing(const rx_setup *self)
{
    const rx_plan *plan = rx_plan_of(self->win);
    rx_routing *routing = rx_routing_of(self->win);
    *routing = (rx_routing){.self = path_for(self, plan->self, true),
                            .near = path_for(self, plan->near, true),
                            .far = path_for(self, plan->far, false),
                            .before_signals = plan->uses_rdma ? RX_REMOTE : RX_LOCAL};
    routing->used[plan->self] = routing->self.route;
    routing->used[plan->near] = routing->near.route;
    if (!self->one_node)
        routing->used[plan->far] = routing->far.route;
    /* A target applies offers with its CPU, whose stores could race with the edges of unaligned
     * puts, and cannot reach a device. */
    routing->makes_offers = plan->uses_rdma && rx_setup_allows(self, RX_MESSAGE) &&
                            plan->self != RX_RDMA && !plan->devices;
    if (routing->used[RX_MESSAGE] || routing->makes_offers ||
        (plan->uses_rdma && !uses_network_atomics(self)))
        routing->carrier = rx_survey_common_carrier(self);
}

static rx_domain choose_domain(const rx_setup *self)
{
    const uint32_t lock_free = RX_FLAG_SINGLE_INTRINSIC | RX_FLAG_LOOPBACK;
    if (!uses_network_atomics(self))
        return RX_DOMAIN_CPU;
    return (self->flags & lock_free) == lock_free ? RX_DOMAIN_LOCK_FREE : RX_DOMAIN_NETWORK;
}

static void set_polling(rx_window *win)
{
    bool peers_need_us = rx_plan_of(win)->uses_rdma || rx_routing_of(win)->carrier;
    win->poll_mask = (peers_need_us ? RX_POLL_IN_A_LOOP : RX_POLL_RARELY) - 1;
    win->poll_lead = peers_need_us ? RX_POLL_IN_A_LOOP - RX_POLL_OFTEN : 0;
    win->gets_batches = rx_routing_of(win)->carrier || rx_plan_of(win)->near == RX_SINGLE_COPY;
    win->sees_requests = peers_need_us && !rx_plan_of(win)->uses_rdma;
    win->ticks = win->poll_lead;
}

void rx_plan_choose(rx_setup *self)
{
    rx_window *win = self->win;
    *rx_plan_of(win) = (rx_plan){.devices = !(self->flags & RX_FLAG_HOST_ONLY),
                                 .single_intrinsic = self->flags & RX_FLAG_SINGLE_INTRINSIC,
                                 .reserved = rx_setup_reserves(self),
                                 .alignment = self->alignment};
    win->memory.loadable = self->mapped;
    win->memory.contiguous = rx_setup_is_contiguous(self);
    choose_routes(self);
    set_routing(self);
    set_polling(win);
    *rx_domain_of(win) = choose_domain(self);

    rx_epochs *epochs = rx_epochs_of(win);
    epochs->queried = win->flavor == MPI_WIN_FLAVOR_SHARED;
    epochs->on_demand = rx_settings.locking_mode == RX_ON_DEMAND;
    /* Two levels need a global word that changes without its owner's help, which rules out
     * messages. Where all ranks map all lock words, asking each is cheap, and spares exclusive
     * locks a contended word. */
    epochs->two_level = state_goes_by_network(self) && (self->flags & RX_FLAG_LOCKS_AT_ONCE);
}
