/* Choosing how ranks reach each other. BTLs are judged by capability; a name matters only to match
 * the user's list. */
#include <sys/uio.h>

#include "host/device.h"
#include "host/host.h"
#include "window/agreement.h"

/* How many local calls there are to one look at the clock. Where peers depend on our polling it is
 * often, but less so in a tight loop, where the looks would cost more than the calls. */
enum {
    POLL_OFTEN = 4,
    POLL_IN_A_LOOP = 64,
    POLL_RARELY = 256
};

/* The place of `name` in a comma list, or -1. */
static int place_in_list(const char *list, const char *name)
{
    for (int place = 0; *list; place++) {
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && !strncmp(list, name, length))
            return place;
        list += length + strspn(list + length, ", ");
    }
    return -1;
}

/* Ranks agree on a BTL only if it is alike in all that the protocol depends on. */
static uint32_t signature(const rx_btl *btl)
{
    uint64_t traits[] = {btl->btl_atomic_flags, btl->btl_put_alignment, btl->btl_get_alignment,
                         rx_btl_claims_devices(btl),
                         btl->btl_register_mem ? btl->btl_registration_handle_size + 1 : 0};
    uint64_t hash = rx_hash(0, rx_btl_name(btl), strlen(rx_btl_name(btl)));
    return (uint32_t)rx_hash(hash, traits, sizeof traits) | 1;
}

static bool reaches_all(ompi_group_t *group, const rx_btl *btl)
{
    bool self_by_cpu = rx_btl_is_coherent(btl) && btl->btl_put_alignment <= 1;
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (!rx_btl_rdma_endpoint(group, rank, btl) &&
            !(rank == ompi_group_rank(group) && self_by_cpu))
            return false;
    }
    return true;
}

bool rx_plan_has_rdma(ompi_group_t *group)
{
    rx_btl *loaded[RX_MAX_RAILS];
    size_t count = rx_btl_list_rdma(loaded, RX_MAX_RAILS);
    if (!count || !rx_btl_connect(group))
        return false;
    while (count && !reaches_all(group, loaded[count - 1]))
        count--;
    return count > 0;
}

/* Lower is better: the user's order, or else latency. Negative if the user's list leaves it out. */
static int64_t preference(const char *names, const rx_btl *btl)
{
    return *names ? place_in_list(names, rx_btl_name(btl)) : (int64_t)btl->btl_latency;
}

static void survey_rails(rx_agreement *self, rx_hello *hello, const char *names, rx_btl **loaded,
                         size_t count)
{
    const rx_window *win = self->win;
    size_t listed = 0;
    hello->flags |= RX_FLAG_LOOPBACK;
    for (size_t i = 0; i < count; i++) {
        if (preference(names, loaded[i]) < 0 || !reaches_all(win->host->w_group, loaded[i]))
            continue;
        size_t place = listed++;
        for (; place && preference(names, self->rails[place - 1]) > preference(names, loaded[i]);
             place--)
            self->rails[place] = self->rails[place - 1];
        self->rails[place] = loaded[i];
        if (!rx_btl_rdma_endpoint(win->host->w_group, win->rank, loaded[i]))
            hello->flags &= ~(uint32_t)RX_FLAG_LOOPBACK;
    }
    for (size_t i = 0; i < listed; i++)
        hello->rails[i] = signature(self->rails[i]);
}

static bool sends_to_all(const rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        const rx_btl *btl = rx_btl_send_link(win->host->w_group, rank).btl;
        if (rank != win->rank && (!btl || btl->btl_max_send_size < RX_BTL_SMALLEST_SEND))
            return false;
    }
    return true;
}

void rx_plan_survey(rx_agreement *self, rx_hello *hello)
{
    rx_btl *loaded[RX_MAX_RAILS];
    size_t count = rx_btl_list_rdma(loaded, RX_MAX_RAILS);
    /* A PML with a network of its own is a better carrier than whatever BTL is left. */
    bool carry = rx_host_pml_uses_btls();
    const char *names = self->wishes->btls;
    if (!*names || self->wishes->btls_optional)
        hello->flags |= RX_FLAG_UNNAMED;
    if ((!carry && !count) || !rx_btl_connect(self->win->host->w_group))
        return;
    if (carry && sends_to_all(self->win))
        hello->flags |= RX_FLAG_SENDS;
    survey_rails(self, hello, names, loaded, count);
    if (*names && hello->rails[0])
        hello->flags &= ~(uint32_t)RX_FLAG_UNNAMED;
    else if (*names && self->wishes->btls_optional)
        survey_rails(self, hello, "", loaded, count);
}

bool rx_plan_probe(const rx_agreement *self)
{
    if (!rx_agreement_allows(self, RX_SINGLE_COPY) || self->neighbours == 1)
        return false;
    int next = self->win->rank;
    do {
        next = (next + 1) % self->win->size;
    } while (!rx_agreement_is_near(self, next));

    /* The value proves that the pid names the same process here as there. */
    const rx_hello *hello = &self->hellos[next];
    uint64_t value = ~hello->probe_value;
    struct iovec local = {&value, sizeof value};
    struct iovec remote = {rx_pointer(hello->probe_address), sizeof value};
    if (process_vm_readv(hello->pid, &local, 1, &remote, 1, 0) != sizeof value ||
        value != hello->probe_value)
        return false;
    /* Both calls need the same rights. A filter may forbid just one, which the first probe saw. */
    return self->reusing || process_vm_writev(hello->pid, &local, 1, &remote, 1, 0) == sizeof value;
}

static int place_of_rail(const rx_hello *hello, uint32_t wanted)
{
    for (int i = 0; i < RX_MAX_RAILS; i++) {
        if (hello->rails[i] == wanted)
            return i;
    }
    return -1;
}

/* Rank 0's best BTL that every rank has. */
static rx_btl *common_btl(const rx_agreement *self)
{
    for (int i = 0; i < RX_MAX_RAILS && self->hellos[0].rails[i]; i++) {
        uint32_t wanted = self->hellos[0].rails[i];
        int rank = 1;
        while (rank < self->win->size && place_of_rail(&self->hellos[rank], wanted) >= 0)
            rank++;
        if (rank == self->win->size)
            return self->rails[place_of_rail(&self->hellos[self->win->rank], wanted)];
    }
    return NULL;
}

/* The best route to the other ranks of this node that needs no BTL, or RX_ROUTE_COUNT. */
static rx_route_kind near_shortcut(const rx_agreement *self, bool named)
{
    if (self->neighbours == 1 || (self->with_data && rx_agreement_allows(self, RX_MAPPED)))
        return RX_MAPPED;
    return self->single_copy && !named ? RX_SINGLE_COPY : RX_ROUTE_COUNT;
}

static void check_routes(rx_agreement *self, bool named)
{
    const rx_plan *plan = &self->win->plan;
    if (plan->near != RX_MESSAGE && (self->one_node || plan->far != RX_MESSAGE))
        return;
    if (named)
        rx_agreement_fail(self, RX_ERR_SETUP,
                          "osc_rdmax_btls names \"%s\", but no such BTL with put, get and fetching "
                          "atomics reaches every rank. Add it to --mca btl, or unset "
                          "osc_rdmax_btls.",
                          self->wishes->btls);
    else if (!rx_agreement_allows(self, RX_MESSAGE))
        rx_agreement_fail(self, RX_ERR_SETUP,
                          "none of the routes that osc_rdmax_routes allows reaches every rank. Add "
                          "\"message\" to it, or leave it unset.");
}

/* The edges of an unaligned put go by atomics, which a BTL need not have on a device. */
static bool btl_may_reach_devices(const rx_agreement *self)
{
    const rx_btl *btl = common_btl(self);
    return (self->flags & RX_FLAG_HMEM) && btl && rx_btl_claims_devices(btl) &&
           btl->btl_put_alignment <= 1;
}

static rx_obstacle obstacle_to_mapping(const rx_agreement *self)
{
    int flavor = self->win->flavor;
    if (flavor == MPI_WIN_FLAVOR_CREATE || flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return RX_USERS_MEMORY;
    return rx_agreement_allows(self, RX_MAPPED) ? RX_NO_ROOM : RX_MAPPED_IS_OFF;
}

static rx_obstacle obstacle_to_single_copy(const rx_agreement *self)
{
    if (!rx_agreement_allows(self, RX_SINGLE_COPY))
        return RX_SINGLE_COPY_IS_OFF;
    return self->single_copy ? RX_BTL_IS_NAMED : RX_COPY_FORBIDDEN;
}

static rx_obstacle obstacle_to_rdma(const rx_agreement *self)
{
    if (!rx_agreement_allows(self, RX_RDMA))
        return RX_RDMA_IS_OFF;
    return self->win->plan.devices && common_btl(self) ? RX_DEVICE_UNREACHED : RX_NO_RDMA_BTL;
}

static unsigned find_obstacles(const rx_agreement *self)
{
    const rx_plan *plan = &self->win->plan;
    unsigned found = self->sharing == RX_SHARE_NOTHING ? 1U << RX_UNSHARED : 0;
    if (plan->self == RX_RDMA)
        return found | 1U << RX_ALIGNED_PUTS;
    if (plan->near != RX_MAPPED)
        found |= 1U << obstacle_to_mapping(self);
    if (plan->near != RX_MAPPED && plan->near != RX_SINGLE_COPY)
        found |= 1U << obstacle_to_single_copy(self);
    if (!self->one_node && plan->far == RX_MESSAGE)
        found |= 1U << obstacle_to_rdma(self);
    return found;
}

void rx_plan_choose(rx_agreement *self)
{
    rx_plan *plan = &self->win->plan;
    bool rdma = rx_agreement_allows(self, RX_RDMA),
         named = rdma && !(self->flags & RX_FLAG_UNNAMED);
    bool devices = !(self->flags & RX_FLAG_HOST_ONLY);
    if (devices && !btl_may_reach_devices(self))
        rdma = named = false;
    rx_route_kind shortcut = near_shortcut(self, named);
    bool last_resort = shortcut == RX_ROUTE_COUNT && !rx_agreement_allows(self, RX_MESSAGE);
    rx_btl *btl = rdma && (named || !self->one_node || last_resort) ? common_btl(self) : NULL;

    *plan = (rx_plan){.rail = btl ? rx_rail_for(btl) : NULL, .self = RX_MAPPED, .devices = devices};
    plan->far = plan->rail ? RX_RDMA : RX_MESSAGE;
    plan->near = shortcut == RX_ROUTE_COUNT ? plan->far : shortcut;
    plan->loadable = self->with_data;
    plan->contiguous = rx_agreement_is_contiguous(self);
    plan->reaches_devices = plan->rail && btl_may_reach_devices(self);
    plan->single_intrinsic = self->flags & RX_FLAG_SINGLE_INTRINSIC;
    plan->reserved = !(self->flags & RX_FLAG_UNRESERVED);
    plan->alignment = self->alignment;
    plan->on_demand = self->wishes->on_demand;
    /* The edges of unaligned puts go by the card's atomics, which a CPU's store could race. */
    if (plan->rail && plan->rail->put_unit > 1)
        plan->self = plan->near = RX_RDMA;

    plan->uses_rdma = plan->rail && (!self->one_node || plan->near == RX_RDMA);
    plan->all_map_state = self->one_node && rx_agreement_allows(self, RX_MAPPED);
    if (plan->uses_rdma) {
        const uint32_t lock_free = RX_FLAG_SINGLE_INTRINSIC | RX_FLAG_LOOPBACK;
        plan->domain =
            (self->flags & lock_free) == lock_free ? RX_DOMAIN_LOCK_FREE : RX_DOMAIN_NETWORK;
    } else if (!self->one_node || plan->near == RX_MESSAGE) {
        plan->carrier = self->flags & RX_FLAG_SENDS ? RX_CARRIER_BTL : RX_CARRIER_PML;
    }
    /* The global word must change without its owner's help, which rules out messages. Where all
     * ranks map all words, asking each is cheap, and spares exclusive locks a contended word. */
    plan->two_level =
        plan->uses_rdma && !plan->all_map_state && (self->flags & RX_FLAG_LOCKS_AT_ONCE);
    bool peers_need_us = plan->uses_rdma || plan->carrier;
    self->win->poll_mask = (peers_need_us ? POLL_IN_A_LOOP : POLL_RARELY) - 1;
    self->win->poll_lead = peers_need_us ? POLL_IN_A_LOOP - POLL_OFTEN : 0;
    self->win->ticks = self->win->poll_lead;
    plan->obstacles = find_obstacles(self);
    check_routes(self, named);
}
