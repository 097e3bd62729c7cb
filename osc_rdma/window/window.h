/* A window, as far as every layer may know it: its ranks, its memory and its faults.
 *
 * A higher layer keeps its own state in a struct that starts with the one of the layer below, as
 * Open MPI's classes do. So no layer sees the fields of one above it, and reaching a layer's state
 * costs no load. setup/module.h has the outermost. The same holds for a peer. */
#ifndef RX_WINDOW_WINDOW_H
#define RX_WINDOW_WINDOW_H

#include "host/log.h"
#include "host/map.h"
#include "host/process.h"
#include "memory/directory.h"
#include "memory/memory.h"
#include "net/send.h"
#include "progress/poll.h"

typedef struct rx_window rx_window;
typedef struct rx_peer rx_peer;

/* See window/fault.h. */
typedef struct {
    _Atomic bool pending; /* a synchronisation call has more to do than return its own status */
    _Atomic rx_status broken, refused;
    _Atomic int peer;
    _Atomic bool alarm_is_out; /* the other ranks know, or need not */
    void (*raise_alarm)(rx_window *win);
    const rx_loss *loss; /* of the window's listener, or NULL */
    /* Under fault tolerance: see route/failures.h. */
    _Atomic bool has_dead, has_awaited_news;
    int failures_seen;
    int spared_index; /* see rx_ompi_spare_window */
} rx_faults;

/* See window/control_message.h. */
typedef struct {
    ompi_communicator_t *comm; /* the program's; NULL if the window has no control messages */
    struct rx_port *port;
    rx_word unreceived;         /* messages that nobody waits for: those sent less those received */
    rx_word arrivals, sum;      /* from the ranks below this one in the tree */
    rx_word answers, totals[2]; /* the next answer can come before the last was read */
    rx_mutex mutex;
    rx_map *posts; /* the ranks whose post has come and has not been taken */
} rx_control_messages;

/* See window/peer_set.h. */
typedef struct {
    rx_peer *_Atomic *recent;
    unsigned mask;
    rx_mutex mutex;
    rx_peer *_Atomic newest;
    rx_map *by_rank; /* only if the window has more ranks than `recent` */
} rx_peer_set;

/* Open MPI may append calls to its module with no change of version, as its prototype of notified
 * RMA does with 13. These slots catch such calls, and refuse them. */
enum {
    RX_SPARE_SLOTS = 16
};

struct rx_window {
    union {
        ompi_osc_base_module_t super;
        int (*slots[sizeof(ompi_osc_base_module_t) / sizeof(void *) + RX_SPARE_SLOTS])(void);
    };
    rx_peer_set peers;
    int size, rank;
    uint32_t poll_mask;         /* local fast paths may poll when a count has none of these bits */
    uint32_t poll_lead;         /* added to the count then, unless the calls come in a tight loop */
    bool takes_shortcuts;       /* see api/shortcuts.h */
    bool may_see_devices;       /* Open MPI has some, and the program has not ruled them out */
    bool sees_requests;         /* as for rx_poll_if_due */
    bool gets_batches;          /* peers send them, so some of their operations wait for us */
    bool thread_drives_ompi;    /* the progress thread runs Open MPI's progress for it */
    _Atomic bool admits_thread; /* an rx_permit: serving it needs nothing of Open MPI */
    rx_word ticks;
    rx_faults fault;

    ompi_win_t *ompi_win;
    int flavor;
    size_t peer_bytes;     /* with the state of every layer */
    int peer_slots;        /* see memory/state.h */
    uint32_t counter_room; /* how many notification counters a state has room for */
    rx_directory directory;
    int local_size, local_rank; /* among the ranks of this node */
    int *near_ranks;            /* these two by local rank; the lowest leads */
    uint64_t *data_offsets; /* from our mapping of the node's segment, if the data is loadable */
    rx_memory memory;
    rx_control_messages control_messages;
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

/* Whether the progress thread serves its peers. */
RX_INLINE bool rx_window_has_thread(const rx_window *win)
{
    return win->admits_thread || win->thread_drives_ompi;
}

/* A rank's place among those of this node, or -1 if it is far. */
RX_INLINE int rx_window_local_rank(const rx_window *win, int rank)
{
    int place = 0;
    for (int count = win->local_size; count > 1; count -= count / 2)
        place += win->near_ranks[place + count / 2] <= rank ? count / 2 : 0;
    return win->near_ranks[place] == rank ? place : -1;
}

RX_INLINE bool rx_window_is_near(const rx_window *win, int rank)
{
    return rx_window_local_rank(win, rank) >= 0;
}

RX_INLINE size_t rx_window_state_size(const rx_window *win)
{
    return rx_counter_word(win->peer_slots, 2 * win->counter_room);
}

RX_INLINE rx_state *rx_window_state(const rx_window *win, int local_rank)
{
    return (rx_state *)(win->memory.segment.memory +
                        (size_t)local_rank * rx_window_state_size(win));
}

/* Where this process sees the memory of a rank that is itself, or near and loadable. */
RX_INLINE uint64_t rx_window_mapping(const rx_window *win, int local_rank)
{
    if (local_rank == win->local_rank)
        return win->memory.exposed.base;
    return rx_address(win->memory.segment.memory) + win->data_offsets[local_rank];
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
        rx_poll_if_due(win->sees_requests);
}

enum {
    RX_TITLE_BYTES = 48 + MPI_MAX_OBJECT_NAME
};

/* Writes and returns what messages call the window. */
const char *rx_window_title(const rx_window *win, char title[RX_TITLE_BYTES]);

/* Where the user finds a rank, once the window is made. */
RX_INLINE rx_process_text rx_window_describe(const rx_window *win, int rank)
{
    return rx_describe_process(win->ompi_win->w_group, rank,
                               rx_directory_member(&win->directory, rank).pid);
}

RX_PRINTF(2, 3)
__attribute__((cold)) void rx_window_trace(const rx_window *win, const char *format, ...);

/* Writes a line to the trace, with the time and the window, if the user has asked for the level. */
#define RX_TRACE(level, win, ...) (rx_logs(level) ? rx_window_trace(win, __VA_ARGS__) : (void)0)

/* Starts a window in zeroed memory. False with no memory. */
bool rx_window_init(rx_window *win, ompi_win_t *ompi_win, int flavor, size_t peer_bytes);
void rx_window_cleanup(rx_window *win);

#endif
