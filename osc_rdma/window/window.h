/* A window, as far as every layer may know it: its ranks, its memory and its faults.
 *
 * A higher layer keeps its own state in a struct that starts with the one of the layer below, as
 * the host's classes do. So no layer sees the fields of one above it, and reaching a layer's state
 * costs no load. setup/module.h has the outermost. The same holds for a peer. */
#ifndef RX_WINDOW_WINDOW_H
#define RX_WINDOW_WINDOW_H

#include "host/log.h"
#include "host/progress.h"
#include "memory/memory.h"

/* What every rank knows of every other. Addresses are those of the process named. */
typedef struct {
    uint64_t base, size;  /* the member's */
    uint64_t data_offset; /* from our mapping of the node's segment, if the data is loadable */
    uint64_t segment;     /* the member's mapping of it */
    uint32_t id;          /* what the member's messages find the window by */
    int32_t disp_unit;
    int32_t pid;
    int32_t leader; /* the lowest rank of the member's node */
    bool on_device;
    bool read_only;      /* at least at its start; looked for only where a network is selected */
    uint32_t local_rank; /* the member's place among the ranks of its node */
} rx_member;

typedef struct rx_window rx_window;
typedef struct rx_peer rx_peer;

/* See window/fault.h. */
typedef struct {
    _Atomic bool pending; /* a synchronisation call has more to do than return its own status */
    _Atomic rx_status broken, refused;
    _Atomic int peer;
    _Atomic bool alarm_is_out; /* the other ranks know, or need not */
    void (*raise_alarm)(rx_window *win);
    const _Atomic bool *listener_failed; /* or NULL */
    int spared_index;                    /* see rx_host_spare_window */
} rx_faults;

/* See window/notice.h. */
typedef struct {
    ompi_communicator_t *comm; /* the program's; NULL if the window has no notices */
    struct rx_port *port;
    rx_word unreceived;         /* messages that nobody waits for: those sent less those received */
    rx_word arrivals, sum;      /* from the ranks below this one in the tree */
    rx_word answers, totals[2]; /* the next answer can come before the last was read */
} rx_notices;

struct rx_window {
    ompi_osc_base_module_t super;
    rx_peer *_Atomic *peers; /* by rank; made on first use */
    int size, rank;
    uint32_t poll_mask; /* local fast paths may poll when a count has none of these bits */
    uint32_t poll_lead; /* added to the count then, unless the calls come in a tight loop */
    rx_word ticks;
    rx_faults fault;

    ompi_win_t *host;
    int flavor;
    size_t peer_bytes; /* with the state of every layer */
    rx_member *members;
    unsigned char *keys; /* for each member, that of its data, then of its node's state */
    rx_memory memory;
    rx_notices notices;
    rx_word waited; /* nanoseconds; see window/wait.h */

    /* See window/table.h. */
    uint32_t id;
    unsigned number;    /* how many windows this process had begun before */
    _Atomic bool ready; /* until then, messages for it are put off */
    rx_word users;
};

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

/* The state of a rank that is near. */
RX_INLINE rx_state *rx_window_state(const rx_window *win, int rank)
{
    return (rx_state *)(win->memory.segment.memory +
                        win->members[rank].local_rank * rx_state_size(win->size));
}

/* Where this process sees the memory of a rank that is itself, or near and loadable. */
RX_INLINE uint64_t rx_window_mapping(const rx_window *win, int rank)
{
    if (rank == win->rank)
        return win->memory.exposed.base;
    return rx_address(win->memory.segment.memory) + win->members[rank].data_offset;
}

int rx_window_count_nodes(const rx_window *win);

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

RX_PRINTF(2, 3)
__attribute__((cold)) void rx_window_trace(const rx_window *win, const char *format, ...);

/* Writes a line to the trace, with the time and the window, if the user has asked for the level. */
#define RX_TRACE(level, win, ...) (rx_logs(level) ? rx_window_trace(win, __VA_ARGS__) : (void)0)

/* Starts a window in zeroed memory. False if there is not enough for its arrays. */
bool rx_window_init(rx_window *win, ompi_win_t *host, int flavor, size_t peer_bytes);
void rx_window_cleanup(rx_window *win);

#endif
