/* A window: what its ranks agreed at creation, and this rank's share of it. */
#ifndef RX_WINDOW_WINDOW_H
#define RX_WINDOW_WINDOW_H

#include "core/serve.h"
#include "host/port.h"
#include "host/progress.h"
#include "window/rail.h"
#include "window/reuse.h"
#include "window/state.h"

typedef enum {
    RX_MAPPED,
    RX_SINGLE_COPY,
    RX_RDMA,
    RX_MESSAGE,
    RX_ROUTE_COUNT
} rx_route_kind;

extern const char *const rx_route_names[RX_ROUTE_COUNT];

/* The one mechanism that all accumulates of a window use. */
typedef enum {
    RX_DOMAIN_CPU,
    RX_DOMAIN_NETWORK,
    RX_DOMAIN_LOCK_FREE
} rx_domain;

typedef enum {
    RX_CARRIER_NONE,
    RX_CARRIER_BTL,
    RX_CARRIER_PML
} rx_carrier_kind;

/* The kind of this rank's open access epoch. */
typedef enum {
    RX_ACCESS_NONE,
    RX_ACCESS_FENCE,
    RX_ACCESS_START,
    RX_ACCESS_LOCK,
    RX_ACCESS_LOCK_ALL,
} rx_access;

/* What every rank knows of every other. Addresses are those of the process named. */
typedef struct {
    uint64_t base, size;  /* the member's */
    uint64_t data_offset; /* within the node's segment, if the data lies there */
    uint64_t segment;     /* the member's mapping of it */
    uint32_t id;          /* what the member's messages find the window by */
    int32_t disp_unit;
    int32_t pid;
    int32_t leader; /* the lowest rank of the member's node */
    bool on_device;
    bool read_only; /* at least at its start; looked for only where a BTL is selected */
    uint32_t slot;  /* the member's place among the ranks of its node */
} rx_member;

/* What kept a window from a faster route. */
typedef enum {
    RX_UNSHARED,
    RX_USERS_MEMORY,
    RX_NO_ROOM,
    RX_MAPPED_IS_OFF,
    RX_ALIGNED_PUTS,
    RX_SINGLE_COPY_IS_OFF,
    RX_COPY_FORBIDDEN,
    RX_BTL_IS_NAMED,
    RX_RDMA_IS_OFF,
    RX_DEVICE_UNREACHED,
    RX_NO_RDMA_BTL,
    RX_OBSTACLE_COUNT
} rx_obstacle;

/* The same on all ranks of a node, and but for `near`, `obstacles` and `loadable` on all ranks. */
typedef struct {
    rx_rail *rail;
    rx_route_kind self, near, far;
    rx_domain domain;
    rx_carrier_kind carrier;
    unsigned obstacles; /* a bit for each rx_obstacle */
    bool uses_rdma;
    bool devices;          /* some rank's memory is, or is likely to be, on a device */
    bool reaches_devices;  /* the BTL may be tried on device memory */
    bool all_map_state;    /* so that no card touches a state word */
    bool on_demand;        /* MPI_Win_lock_all locks a rank on first use */
    bool two_level;        /* it takes one global word, as each exclusive lock must too */
    bool single_intrinsic; /* all ranks have asked for it */
    bool reserved;         /* allocated memory has its pages from the start */
    uint64_t alignment;    /* of allocated memory */
    bool contiguous;       /* a shared window whose parts follow each other with no gap */
    bool loadable;         /* the data of this node's ranks is in its segment */
} rx_plan;

/* Whether the other ranks know that the window is broken, and who told whom. */
typedef enum {
    RX_NEWS_NONE,
    RX_NEWS_RAISED,
    RX_NEWS_HEARD
} rx_news;

typedef struct rx_peer rx_peer;

/* A group in the window's ranks. The last one used is kept, since programs repeat them. */
typedef struct {
    ompi_group_t *group;
    int *ranks;
    int count;
} rx_party;

/* The epoch layer's. `mutex` guards the changes, and is never held over a wait. */
typedef struct {
    rx_mutex mutex;
    _Atomic rx_access access;
    bool locks_on_use; /* in this lock_all epoch */
    bool holds_global; /* it has the global word of a two-level lock */
    bool started; /* a start awaits its complete, though a lock may have taken over the access */
    _Atomic bool lazy_locks, no_locks; /* the hints */
    unsigned locks;                    /* how many single targets are locked */
    rx_word writers;                   /* how many of these locks have a share of the global word */
    struct rx_claim *claims;           /* lock_all's, one for each rank; made on first use */
    rx_peer *opened;                   /* those opened by a fence, start or lock_all epoch */
    rx_peer *lazy; /* locked last, by `lazy_thread`, and perhaps not granted yet */
    pthread_t lazy_thread;
    rx_party targets, origins; /* of the last start and post */
    bool posted;
    uint64_t completes; /* what the state's count must reach to end the exposure epoch */
    uint64_t fences;
} rx_epochs;

/* The route layer's: the peers that may have unfinished operations. */
typedef struct {
    rx_mutex mutex;
    unsigned walkers; /* the list only grows while a thread walks it */
    _Atomic int count;
    rx_peer **peers;
} rx_busy_list;

/* What has come by notice: see window/notice.h. */
typedef struct {
    rx_port *port;
    rx_word unreceived;    /* messages that nobody waits for: those sent less those received */
    rx_word arrivals, sum; /* from the ranks below this one in the tree */
    rx_word answers, total;
} rx_notices;

typedef struct rx_window {
    ompi_osc_base_module_t super;
    rx_peer *_Atomic *peers; /* by rank; made on first use */
    int size, rank;
    _Atomic bool troubled; /* see window/fault.h */
    uint32_t poll_mask;    /* local fast paths may poll when a count has none of these bits */
    uint32_t poll_lead;    /* added to the count then, unless the calls come in a tight loop */
    rx_word ticks;
    rx_epochs epochs;
    rx_busy_list busy;

    ompi_win_t *host;
    int flavor;
    _Atomic bool queried; /* the user holds pointers into the memory of other ranks */
    rx_plan plan;
    rx_member *members;
    unsigned char *handles;    /* for each member, that of its data, then of its node's state */
    ompi_communicator_t *comm; /* the program's; kept only for the rdma route or the PML */
    rx_notices notices;

    rx_segment segment, private_data;
    rx_spare_label label; /* what the segment is kept under after an orderly free */
    void **inboxes;       /* by slot, with the single-copy route: see window/inboxes.h */
    rx_state *state;
    rx_exposed exposed;
    rx_handle *data_handle, *state_handle;
    struct rx_dynamic *dynamic;

    uint32_t id;
    _Atomic bool ready; /* until then, messages for it are put off */
    rx_word visitors;   /* handlers that are using it */
    rx_word unsent;     /* messages and transfers that a transport has yet to finish */

    /* The routes' own. */
    rx_port *port;
    bool polls_inbox;
    rx_word tasks; /* in the backlogs of all peers */
    struct rx_bounce_pool *pool;

    struct {
        _Atomic rx_status broken, refused;
        _Atomic int peer;
        _Atomic rx_news news;
        void (*alarm_by_message)(struct rx_window *win); /* the message route's */
    } fault;

    unsigned number;    /* how many windows this process had begun before */
    rx_word waited;     /* nanoseconds; see window/wait.h */
    rx_word retries[2]; /* of the BTL's gets and puts */

    struct rx_hints *hints;
    unsigned thread_reach; /* what it holds the progress thread for, or 0 */
    int spared_index;      /* see rx_host_spare_window */
} rx_window;

RX_INLINE rx_window *rx_window_of(const ompi_win_t *win)
{
    return (rx_window *)win->w_osc_module;
}

RX_INLINE bool rx_window_has_rank(const rx_window *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

RX_INLINE bool rx_window_is_near(const rx_window *win, int rank)
{
    return win->members[rank].leader == win->members[win->rank].leader;
}

RX_INLINE rx_route_kind rx_window_route(const rx_window *win, int rank)
{
    if (rank == win->rank)
        return win->plan.self;
    return rx_window_is_near(win, rank) ? win->plan.near : win->plan.far;
}

/* The state of a rank that is near. */
RX_INLINE rx_state *rx_window_state(const rx_window *win, int rank)
{
    return (rx_state *)(win->segment.memory + win->members[rank].slot * rx_state_size(win->size));
}

/* Where this process sees the memory of a rank that is itself, or near and loadable. */
RX_INLINE uint64_t rx_window_mapping(const rx_window *win, int rank)
{
    if (rank == win->rank)
        return win->exposed.base;
    return rx_address(win->segment.memory) + win->members[rank].data_offset;
}

void rx_window_poll(const rx_window *win, rx_word *counter);

/* A rank that spins on memory of its own node must still serve its peers now and then. */
RX_INLINE void rx_window_tick(const rx_window *win, rx_word *counter)
{
    if (RX_UNLIKELY(!(rx_tally(counter, 1) & win->poll_mask)))
        rx_window_poll(win, counter);
}

/* The same after a call that has used a route, and so has most likely just polled. */
RX_INLINE void rx_window_tick_seldom(const rx_window *win, rx_word *counter)
{
    if (RX_UNLIKELY(!(rx_tally(counter, 1) & win->poll_mask)))
        rx_poll_if_due();
}

enum {
    RX_TITLE_BYTES = 48 + MPI_MAX_OBJECT_NAME
};

/* Writes and returns what messages call the window. */
const char *rx_window_title(const rx_window *win, char title[RX_TITLE_BYTES]);

/* An empty window that messages can already be addressed to. NULL with no memory. */
rx_window *rx_window_new(ompi_win_t *host, int flavor);
/* Releases the memory, registrations and notices, so that set-up can try again. */
void rx_window_release_memory(rx_window *win);
/* After this no handler or deferred work touches the window. */
void rx_window_retire(rx_window *win);
void rx_window_delete(rx_window *win);

/* Finds a window for a handler, which then calls rx_window_leave. NULL if it is gone. */
rx_window *rx_window_visit(uint32_t id);
void rx_window_leave(rx_window *win);

/* Only while no other thread makes or frees a window. */
void rx_windows_each(void (*function)(rx_window *));

/* Frees the table of windows when MPI ends. */
void rx_windows_forget(void);

#endif
