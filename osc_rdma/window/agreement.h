/* What the steps of set-up share: the cards that ranks exchange, and the decisions drawn from
 * them. Every rank draws the same decisions from the same cards. */
#ifndef RX_WINDOW_AGREEMENT_H
#define RX_WINDOW_AGREEMENT_H

#include "window/setup.h"

/* The low bits of a hello's flags are the allowed routes. A flag holds if all ranks set it. */
enum {
    RX_FLAG_NONCONTIGUOUS = 1 << RX_ROUTE_COUNT,
    RX_FLAG_SINGLE_INTRINSIC = 2 << RX_ROUTE_COUNT,
    RX_FLAG_SENDS = 4 << RX_ROUTE_COUNT,     /* a BTL sends to every other rank */
    RX_FLAG_UNNAMED = 8 << RX_ROUTE_COUNT,   /* the user named no BTL */
    RX_FLAG_LOOPBACK = 16 << RX_ROUTE_COUNT, /* the RDMA BTLs listed reach the rank itself too */
    RX_FLAG_REUSE = 32 << RX_ROUTE_COUNT,
    RX_FLAG_HOST_ONLY =
        64 << RX_ROUTE_COUNT,             /* no window memory is, or is likely to be, on a device */
    RX_FLAG_HMEM = 128 << RX_ROUTE_COUNT, /* a BTL may be tried on device memory */
    RX_FLAG_LOCKS_AT_ONCE = 256 << RX_ROUTE_COUNT, /* the rank's lock_all is not on demand */
    RX_FLAG_UNRESERVED = 512 << RX_ROUTE_COUNT,
};

/* Its size and first two fields never change, so that different builds can tell each other. */
typedef struct {
    uint32_t status;
    uint32_t build;
    uint64_t node;
    uint64_t size, alignment;
    uint64_t probe_address, probe_value;
    uint32_t id, flags;
    int32_t disp_unit, pid;
    uint32_t rails[RX_MAX_RAILS]; /* signatures, best first; then zeros */
    uint64_t spares[RX_SPARES];   /* tokens */
} rx_hello;

typedef struct {
    uint32_t status;
    bool single_copy;
    bool made, with_data; /* these, the next and the key are the leader's */
    bool needs_room;      /* and the spares may be what takes it */
    rx_segment_key key;
} rx_offer;

/* The ways to share a node's state, each tried if the last failed anywhere. */
typedef enum {
    RX_SHARE_UNNAMED,
    RX_SHARE_NAMED,
    RX_SHARE_NOTHING
} rx_sharing;

typedef struct {
    rx_window *win;
    const rx_wishes *wishes;
    rx_status status;
    char cause[512];

    rx_hello *hellos;
    rx_offer *offers;
    rx_btl *rails[RX_MAX_RAILS];
    uint32_t flags;
    uint64_t alignment;

    rx_spare spares[RX_SPARES];
    uint64_t token; /* for a new segment */
    bool reusing;
    bool spares_are_gone; /* they were given back to make room */
    bool crowded;         /* some rank of this node could not reserve its data */

    rx_sharing sharing;
    int leader, slot, neighbours; /* of this node; the count includes this rank */
    bool one_node, any_node_shared;
    bool single_copy, with_data;
} rx_agreement;

/* Notes this rank's first failure, with its cause and remedy. */
RX_PRINTF(3, 4)
void rx_agreement_fail(rx_agreement *self, rx_status status, const char *format, ...);

RX_INLINE bool rx_agreement_allows(const rx_agreement *self, rx_route_kind route)
{
    return self->flags & 1U << route;
}

RX_INLINE bool rx_agreement_allocates(const rx_agreement *self)
{
    return self->win->flavor == MPI_WIN_FLAVOR_ALLOCATE ||
           self->win->flavor == MPI_WIN_FLAVOR_SHARED;
}

RX_INLINE bool rx_agreement_is_contiguous(const rx_agreement *self)
{
    return self->win->flavor == MPI_WIN_FLAVOR_SHARED && !(self->flags & RX_FLAG_NONCONTIGUOUS);
}

RX_INLINE bool rx_agreement_is_near(const rx_agreement *self, int rank)
{
    int me = self->win->rank;
    return rank == me ||
           (self->sharing != RX_SHARE_NOTHING && self->hellos[rank].node == self->hellos[me].node);
}

/* plan.c: fills in the transports of this rank's hello. */
void rx_plan_survey(rx_agreement *self, rx_hello *hello);
/* plan.c: whether this rank can read and write the next rank of its node. */
bool rx_plan_probe(const rx_agreement *self);
/* plan.c: chooses routes, BTL, carrier and atomicity domain. */
void rx_plan_choose(rx_agreement *self);

/* memory.c: gives the window a spare segment if all ranks have it, and puts the others back. */
void rx_memory_reuse(rx_agreement *self, bool wanted);
/* memory.c: the leader's part before the offers, and everyone's after. */
typedef enum {
    RX_PLACED,
    RX_UNATTACHED, /* a plainer way of sharing should be tried */
    RX_CROWDED     /* the node's data should stay out of its segment */
} rx_placing;

void rx_memory_offer(rx_agreement *self, rx_offer *offer);
rx_placing rx_memory_place(rx_agreement *self);
/* memory.c: registers what the plan needs, and writes this rank's two handles. Returns false
 * if the BTL refuses device memory, and the window should be tried without it. */
bool rx_memory_register(rx_agreement *self, unsigned char *handles);

#endif
