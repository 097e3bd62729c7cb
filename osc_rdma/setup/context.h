/* What the steps of set-up share: the records that ranks exchange, and the decisions drawn from
 * them. A rank sees the records of its node, and of the others only which bits all or any of them
 * have. */
#ifndef RX_SETUP_CONTEXT_H
#define RX_SETUP_CONTEXT_H

#include "host/sampled_peers.h"
#include "memory/shareable.h"
#include "net/pml/reduce.h"
#include "setup/module.h"
#include "setup/params.h"
#include "setup/settings.h"

/* The low bits of a setup info's flags are the allowed routes. A flag holds if all ranks set it. */
enum {
    RX_FLAG_NONCONTIGUOUS = 1 << RX_ROUTE_COUNT,
    RX_FLAG_SINGLE_INTRINSIC = 2 << RX_ROUTE_COUNT,
    RX_FLAG_UNNAMED = 4 << RX_ROUTE_COUNT,  /* the user named no BTL */
    RX_FLAG_LOOPBACK = 8 << RX_ROUTE_COUNT, /* the RMA networks listed reach the rank itself too */
    RX_FLAG_REUSE = 16 << RX_ROUTE_COUNT,
    /* No window memory is, or is likely to be, on a device. */
    RX_FLAG_HOST_ONLY = 32 << RX_ROUTE_COUNT,
    RX_FLAG_HMEM = 64 << RX_ROUTE_COUNT,           /* a network may be tried on device memory */
    RX_FLAG_LOCKS_AT_ONCE = 128 << RX_ROUTE_COUNT, /* the rank's lock_all is not on demand */
    RX_FLAG_SPARSE = 256 << RX_ROUTE_COUNT,        /* the user has asked for no reserving at all */
    RX_FLAG_NO_FILE = 512 << RX_ROUTE_COUNT,       /* the user has asked for no file system */
    RX_FLAG_ACQUAINTED = 1024 << RX_ROUTE_COUNT,   /* the rank's carriers have every address */
    RX_FLAG_CARRIERS = 2048 << RX_ROUTE_COUNT /* from here, one for each that reaches all ranks */
};

/* The record of the first exchange. Its size and first two fields never change, so that ranks with
 * different builds can find that out. */
typedef struct {
    uint32_t status;
    uint32_t build;
    uint64_t node;
    uint64_t size;
    union {
        uint64_t alignment;     /* of memory that the window allocates */
        rx_share_key share_key; /* of memory that it is created over */
    };
    uint64_t probe_address, probe_value;
    uint32_t flags;
    int32_t pid;
    uint64_t counters;                   /* the room that it asks for; a power of two */
    uint16_t rmas[RX_MOST_RMAS];         /* signatures, best first; then zeros */
    uint64_t cached[RX_CACHED_SEGMENTS]; /* tokens */
} rx_setup_info;

_Static_assert(sizeof(rx_setup_info) == 112, "a hello keeps its size");

/* The record of the second exchange, which stays within a node. */
typedef struct {
    uint32_t status;
    bool single_copy;
    bool made, with_data; /* these, the next and the key are the leader's */
    bool needs_room;      /* and the cached segments may be what takes it */
    rx_segment_key key;
} rx_segment_info;

/* What has gone wrong in placing a rank's memory, as bits. */
typedef enum {
    RX_PLACED,
    RX_UNATTACHED = 1,   /* a plainer way of sharing should be tried */
    RX_UNMADE = 2,       /* no other way should be tried */
    RX_UNMAPPED = 4,     /* the program's memory should be taken for private */
    RX_CROWDED = 8,      /* the node's data should stay out of its segment */
    RX_UNREGISTERED = 16 /* messages should be tried in place of the RMA network */
} rx_placing;

/* The record of the third exchange. It is sent only as far as the keys reach. */
typedef struct {
    uint32_t status;
    uint8_t placing;
    bool registered, probe_holds;
    uint8_t segment_error; /* as in rx_setup */
    rx_segment_key inbox;
    uint64_t segment;
    rx_member member;
    unsigned char keys[2 * RX_LARGEST_KEY]; /* of the rank's data, then of its node's state */
} rx_addresses;

/* The ways to share a node's state, each tried if the last failed anywhere. */
typedef enum {
    RX_SHARE_UNNAMED,
    RX_SHARE_NAMED,
    RX_SHARE_NOTHING
} rx_sharing;

typedef struct {
    rx_window *win;
    const rx_params *params;
    rx_status status;
    char cause[512];

    ompi_communicator_t *control_comm; /* see rx_communicator_for_window */
    rx_team all, node;
    rx_member own;
    rx_setup_info *setup_infos; /* these two by local rank */
    rx_segment_info *segment_infos;
    unsigned char *records;           /* the room for an exchange */
    uint64_t probe;                   /* what a neighbour reads to test single-copy */
    const rx_rma *rmas[RX_MOST_RMAS]; /* as in this rank's setup info */
    const rx_rma *common_rma;         /* rank 0's best that every rank has, or NULL */
    uint32_t flags;
    uint64_t alignment;

    rx_cached_segment cached[RX_CACHED_SEGMENTS];
    uint64_t token; /* for a new segment */
    bool reusing;
    bool cache_is_given_back; /* to make room */
    bool crowded;             /* some rank of this node could not reserve its data */

    int segment_error; /* the errno value that has kept the node's data out of its segment */
    rx_sharing sharing;
    bool one_node;
    bool one_host; /* stays set if the ranks have to act as nodes of their own */
    bool single_copy, with_data;
    bool mapped;              /* the data of this node, be it in the segment or the program's */
    bool views_failed;        /* on some rank */
    bool registration_failed; /* on this rank, or after the exchange on any */
} rx_setup;

/* Notes this rank's first failure, with its cause and remedy. */
RX_PRINTF(3, 4)
void rx_setup_fail(rx_setup *self, rx_status status, const char *format, ...);

/* Collective: has `rank` print its cause, and returns the status. */
rx_status rx_setup_fail_together(const rx_setup *self, int rank, rx_status status);

/* Passes on the outcome of a collective, and explains a failure. */
rx_status rx_setup_exchanged(const rx_setup *self, rx_status status);

/* Collective: all return the failure of the lowest rank that has one. */
rx_status rx_setup_agree(const rx_setup *self);

void rx_team_barrier(const rx_team *team);

RX_INLINE bool rx_setup_is_small(const rx_setup *self)
{
    return rx_is_small(self->win->size);
}

RX_INLINE bool rx_setup_leads(const rx_setup *self)
{
    return self->win->local_rank == 0;
}

/* Whether the node's segment lies in the backing directory. */
RX_INLINE bool rx_setup_uses_files(const rx_setup *self)
{
    return !(self->flags & RX_FLAG_NO_FILE) || self->sharing == RX_SHARE_NAMED;
}

RX_INLINE bool rx_setup_is_sparse(const rx_setup *self)
{
    return self->flags & RX_FLAG_SPARSE;
}

/* Whether pages are reserved at creation. Otherwise each is placed by the rank that touches it
 * first. */
RX_INLINE bool rx_setup_reserves(const rx_setup *self)
{
    return rx_setup_uses_files(self) && !rx_setup_is_sparse(self);
}

/* The bytes that the states of all ranks of this node take. */
RX_INLINE uint64_t rx_setup_state_bytes(const rx_setup *self)
{
    return (uint64_t)self->win->local_size * rx_window_state_size(self->win);
}

RX_INLINE bool rx_setup_allows(const rx_setup *self, rx_route_kind route)
{
    return self->flags & 1U << route;
}

RX_INLINE bool rx_setup_allocates(const rx_setup *self)
{
    return self->win->flavor == MPI_WIN_FLAVOR_ALLOCATE ||
           self->win->flavor == MPI_WIN_FLAVOR_SHARED;
}

RX_INLINE bool rx_setup_is_contiguous(const rx_setup *self)
{
    return self->win->flavor == MPI_WIN_FLAVOR_SHARED && !(self->flags & RX_FLAG_NONCONTIGUOUS);
}

#endif
