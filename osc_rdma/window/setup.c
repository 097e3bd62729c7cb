#include "window/setup.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/comm.h"
#include "host/device.h"
#include "host/host.h"
#include "window/agreement.h"
#include "window/dynamic.h"
#include "window/inboxes.h"
#include "window/notice.h"

/* Followed by two handles. */
typedef struct {
    uint32_t status;
    uint8_t placing;
    bool registered, read_only;
    bool probe_holds;
    uint64_t base, segment;
    int32_t leader;
    uint32_t slot;
    rx_segment_key inbox;
} result;

enum {
    LARGEST_RESULT = sizeof(result) + 2 * (size_t)MCA_BTL_REG_HANDLE_MAX_SIZE
};

void rx_agreement_fail(rx_agreement *self, rx_status status, const char *format, ...)
{
    if (self->status)
        return;
    self->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->cause, sizeof self->cause, format, arguments);
    va_end(arguments);
}

static void need_memory(rx_agreement *self, bool got)
{
    if (!got)
        rx_agreement_fail(self, RX_ERR_MEMORY, "out of memory. Free other windows or data.");
}

/* The lowest failed rank speaks for all, and nobody may abort the job before it has. */
static rx_status fail_together(const rx_agreement *self, int rank, rx_status status)
{
    if (rank == self->win->rank)
        rx_say("cannot create a window: rank %d: %s", rank, self->cause);
    bool nothing = false;
    rx_comm_any(self->wishes->comm, &nothing);
    return status;
}

/* Every card starts with its sender's status. */
static rx_status exchange(const rx_agreement *self, void *mine, void *all, size_t size)
{
    uint32_t status = self->status;
    memcpy(mine, &status, sizeof status);
    if (rx_comm_allgather(self->wishes->comm, mine, all, size)) {
        rx_say("cannot create a window: rank %d: an exchange on the communicator has failed. Check "
               "that all its ranks are alive and have the same build of rdmax.",
               self->win->rank);
        return RX_ERR_TRANSPORT;
    }
    for (int rank = 0; rank < self->win->size; rank++) {
        memcpy(&status, (char *)all + (size_t)rank * size, sizeof status);
        if (status)
            return fail_together(self, rank, status < RX_STATUS_COUNT ? status : RX_ERR_SETUP);
    }
    return RX_OK;
}

static uint32_t build_signature(void)
{
    const uint64_t layout[] = {sizeof(rx_state),   sizeof(rx_offer), sizeof(result),
                               RX_INBOX_BYTES,     RX_RECORD_KINDS,  RX_TYPE_COUNT,
                               sizeof(long double)};
    return (uint32_t)rx_hash(rx_hash(0, RDMAX_VERSION, sizeof RDMAX_VERSION), layout,
                             sizeof layout);
}

static rx_status read_hellos(rx_agreement *self)
{
    self->flags = UINT32_MAX;
    self->alignment = RX_CACHE_LINE;
    for (int rank = 0; rank < self->win->size; rank++) {
        const rx_hello *hello = &self->hellos[rank];
        if (hello->build != self->hellos[0].build) {
            rx_agreement_fail(self, RX_ERR_SETUP,
                              "rank %d runs another build of rdmax than this one (%s). Install "
                              "the same on every node.",
                              rank, RDMAX_VERSION);
            return fail_together(self, 0, RX_ERR_SETUP);
        }
        self->flags &= hello->flags;
        self->alignment = rx_max(self->alignment, hello->alignment);
        self->win->members[rank] =
            (rx_member){.size = hello->size,
                        .id = hello->id,
                        .disp_unit = hello->disp_unit,
                        .pid = hello->pid,
                        .on_device = !(hello->flags & RX_FLAG_HOST_ONLY) &&
                                     self->win->flavor == MPI_WIN_FLAVOR_CREATE};
    }
    return RX_OK;
}

static uint32_t wished_flags(const rx_agreement *self)
{
    const rx_wishes *wishes = self->wishes;
    bool devices = self->win->flavor == MPI_WIN_FLAVOR_DYNAMIC
                       ? rx_device_is_in_use()
                       : wishes->size && rx_device_holds(rx_address(wishes->base));
    return wishes->routes | (wishes->noncontiguous ? RX_FLAG_NONCONTIGUOUS : 0) |
           (wishes->single_intrinsic ? RX_FLAG_SINGLE_INTRINSIC : 0) |
           (wishes->reuse ? RX_FLAG_REUSE : 0) | (devices ? 0 : RX_FLAG_HOST_ONLY) |
           (wishes->stage_devices ? 0 : RX_FLAG_HMEM) |
           (wishes->on_demand ? 0 : RX_FLAG_LOCKS_AT_ONCE) |
           (wishes->unreserved && rx_agreement_allocates(self) ? RX_FLAG_UNRESERVED : 0);
}

/* `probe` lasts until set-up ends, for the neighbour's test of single-copy. */
static rx_status greet(rx_agreement *self, uint64_t *probe)
{
    const rx_wishes *wishes = self->wishes;
    *probe = rx_nanoseconds();
    rx_hello hello = {
        .build = build_signature(),
        .node = rx_host_node(),
        .size = wishes->size,
        .alignment = wishes->alignment,
        .probe_address = rx_address(probe),
        .probe_value = *probe,
        .id = self->win->id,
        .flags = wished_flags(self),
        .disp_unit = wishes->disp_unit,
        .pid = getpid(),
    };
    if (wishes->fault)
        rx_agreement_fail(self, RX_ERR_SETUP, "%s", wishes->fault);
    if (wishes->alignment & (wishes->alignment - 1))
        rx_agreement_fail(self, RX_ERR_SETUP,
                          "an alignment of %" PRIu64 " is no power of two. Correct the hint "
                          "mpi_minimum_memory_alignment or osc_rdmax_minimum_memory_alignment.",
                          wishes->alignment);
    rx_plan_survey(self, &hello);
    rx_spares_take(self->spares);
    for (int place = 0; place < RX_SPARES; place++)
        hello.spares[place] = self->spares[place].label.token;
    rx_status status = exchange(self, &hello, self->hellos, sizeof hello);
    if (!status)
        status = read_hellos(self);
    rx_memory_reuse(self, !status && (self->flags & RX_FLAG_REUSE));
    return status;
}

static int compare_nodes(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool any_node_is_shared(const rx_agreement *self)
{
    /* The offers are not in use yet, and are larger than a node's name. */
    uint64_t *nodes = (uint64_t *)self->offers;
    size_t count = (size_t)self->win->size;
    for (size_t i = 0; i < count; i++)
        nodes[i] = self->hellos[i].node;
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (size_t i = 1; i < count; i++) {
        if (nodes[i] == nodes[i - 1])
            return true;
    }
    return false;
}

static void find_neighbours(rx_agreement *self)
{
    const rx_window *win = self->win;
    self->neighbours = 0;
    for (int rank = 0; rank < win->size; rank++) {
        if (!rx_agreement_is_near(self, rank))
            continue;
        if (self->neighbours == 0)
            self->leader = rank;
        if (rank == win->rank)
            self->slot = self->neighbours;
        self->neighbours++;
    }
    self->one_node = self->neighbours == win->size;
    self->any_node_shared =
        self->sharing != RX_SHARE_NOTHING && (self->neighbours > 1 || any_node_is_shared(self));
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && !self->one_node)
        rx_agreement_fail(self, RX_ERR_SHARED,
                          "the ranks of a shared window must be on one node. Split the "
                          "communicator with MPI_COMM_TYPE_SHARED first.");
}

/* A spare's room is free once all its ranks have let go of it. */
static void give_back_spares(rx_agreement *self)
{
    bool nothing = false;
    rx_spares_forget();
    self->spares_are_gone = true;
    rx_comm_any(self->wishes->comm, &nothing);
}

/* Sets `*usable` unless some leader could not make its segment. If so, it sets what the next
 * attempt gives up. */
static rx_status exchange_offers(rx_agreement *self, bool *usable)
{
    *usable = true;
    if (self->reusing)
        return RX_OK;
    self->single_copy = false;
    if (!self->any_node_shared)
        return RX_OK;
    rx_offer offer;
    memset(&offer, 0, sizeof offer);
    offer.made = true;
    offer.single_copy = rx_plan_probe(self);
    if (!self->status)
        rx_memory_offer(self, &offer);
    rx_status status = exchange(self, &offer, self->offers, sizeof offer);

    bool needs_room = false;
    self->single_copy = true;
    for (int rank = 0; !status && rank < self->win->size; rank++) {
        *usable &= self->offers[rank].made;
        needs_room |= self->offers[rank].needs_room;
        if (rx_agreement_is_near(self, rank))
            self->single_copy &= self->offers[rank].single_copy;
    }
    if (needs_room)
        give_back_spares(self);
    else if (!*usable)
        self->sharing = RX_SHARE_NOTHING; /* a name will not help */
    *usable &= !needs_room;
    return status;
}

static void prepare(rx_agreement *self)
{
    rx_window *win = self->win;
    if (rx_rail_registers(win->plan.rail)) {
        win->handles = calloc(2 * (size_t)win->size, rx_max(rx_window_handle_size(win), 1));
        need_memory(self, win->handles);
    }
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        need_memory(self, !rx_dynamic_new(win));
    /* On the rdma route a rank's state must stay registered until all its peers are done with it,
     * so the last barrier cannot go through that state. */
    if (win->plan.uses_rdma || win->plan.carrier == RX_CARRIER_PML)
        need_memory(self, !rx_notices_start(win, self->wishes->comm));
    if (win->plan.near == RX_SINGLE_COPY) {
        win->inboxes = calloc((size_t)self->neighbours, sizeof *win->inboxes);
        need_memory(self, win->inboxes);
    }
    if (!self->status && self->wishes->start_routes(win))
        rx_agreement_fail(self, RX_ERR_MEMORY,
                          "cannot allocate or register the buffers of the transport. Raise the "
                          "limit on locked memory (ulimit -l), or free other windows.");
}

/* Returns whether every rank has its memory. If not, it sets what the next attempt gives up. */
static bool read_results(rx_agreement *self, const unsigned char *results, size_t handles_size)
{
    rx_window *win = self->win;
    bool attached = true, roomy = true, registered = true, probes_hold = true;
    for (int rank = 0; rank < win->size; rank++, results += sizeof(result) + handles_size) {
        result card;
        memcpy(&card, results, sizeof card);
        bool near = rx_agreement_is_near(self, rank);
        attached &= card.placing != RX_UNATTACHED;
        roomy &= card.placing != RX_CROWDED;
        self->crowded |= near && card.placing == RX_CROWDED;
        registered &= card.registered;
        probes_hold &= card.probe_holds;
        rx_member *member = &win->members[rank];
        member->base = card.base;
        member->segment = card.segment;
        member->leader = card.leader;
        member->slot = card.slot;
        member->read_only = card.read_only;
        if (win->handles)
            memcpy(win->handles + (size_t)rank * handles_size, results + sizeof card, handles_size);
        if (win->inboxes && near)
            win->inboxes[card.slot] = rx_inboxes_find(card.inbox);
    }
    if (!attached)
        self->sharing++;
    if (!registered)
        self->flags &= ~(uint32_t)RX_FLAG_HMEM;
    return attached && roomy && registered && probes_hold;
}

/* Sets `*done` unless it must be tried again, in a plainer way. */
static rx_status attempt(rx_agreement *self, unsigned char *results, bool *done)
{
    rx_window *win = self->win;
    find_neighbours(self);
    rx_status status = exchange_offers(self, done);
    if (status || !*done)
        return status;

    _Alignas(result) unsigned char mine[LARGEST_RESULT] = {0};
    result *card = (result *)mine;
    card->placing = rx_memory_place(self);
    rx_plan_choose(self);
    bool placed = card->placing == RX_PLACED && !self->status;
    card->registered = !placed || rx_memory_register(self, mine + sizeof *card);
    if (placed && card->registered && !self->status)
        prepare(self);
    /* A spare comes with its verdict on single-copy, but a process can change its rights. */
    card->probe_holds = !self->reusing || win->plan.near != RX_SINGLE_COPY || rx_plan_probe(self);
    if (win->inboxes)
        card->inbox = rx_inboxes_offer();
    card->read_only = win->members[win->rank].read_only;
    card->base = win->exposed.base;
    card->segment = rx_address(win->segment.memory);
    card->leader = self->leader;
    card->slot = (uint32_t)self->slot;

    size_t handles_size = 2 * rx_window_handle_size(win);
    status = exchange(self, mine, results, sizeof *card + handles_size);
    *done = !status && read_results(self, results, handles_size);
    return status;
}

rx_status rx_window_setup_lacks_memory(void)
{
    rx_say(
        "cannot create a window: out of memory, or more than 2^20 windows. Free other windows or "
        "data.");
    return RX_ERR_MEMORY;
}

rx_status rx_window_setup(rx_window *win, const rx_wishes *wishes)
{
    size_t count = (size_t)win->size;
    unsigned char *cards = malloc(count * (sizeof(rx_hello) + sizeof(rx_offer) + LARGEST_RESULT));
    if (!cards)
        return rx_window_setup_lacks_memory();
    rx_agreement self = {.win = win, .wishes = wishes, .hellos = (rx_hello *)cards};
    self.offers = (rx_offer *)(self.hellos + count);

    uint64_t probe;
    rx_status status = greet(&self, &probe);
    for (bool done = false; !status && !done;) {
        status = attempt(&self, (unsigned char *)(self.offers + count), &done);
        rx_segment_seal(&win->segment, wishes->directory);
        if (status || !done) {
            wishes->stop_routes(win);
            rx_window_release_memory(win);
            self.reusing = false;
            self.token = 0;
        } else if (!win->private_data.memory) {
            /* Only a segment that is just as its shape says can stand in for a new one. */
            win->label = (rx_spare_label){self.token, self.single_copy};
        }
    }
    free(cards);
    return status;
}
