/* The checker's state for a window. */
#ifndef RX_OBSERVE_CHECK_WINDOW_H
#define RX_OBSERVE_CHECK_WINDOW_H

#include "observe/check/access.h"
#include "observe/event.h"

typedef struct rx_pending_op rx_pending_op;

typedef struct {
    rx_clock_snapshot *before; /* our clock at its call; NULL unless it is held */
    rx_site site;
    bool exclusive, unchecked;
} rx_checked_lock;

/* A rank of the window, as our target. */
typedef struct {
    rx_pending_op *first, *last; /* the operations that are not complete there, oldest first */
    rx_pending_op *first_open;   /* all before it are complete here, */
    rx_pending_op *first_held;   /* and none before this is held back */
    uint64_t post;               /* its count, for our epoch of MPI_Win_start */
    rx_checked_lock lock;
} rx_checked_target;

typedef struct rx_checked {
    rx_window *win;
    int *processes; /* by rank */
    rx_checked_target *targets;
    uint64_t issued, pending; /* operations so far, and those that are not complete */

    uint64_t fences, posts;
    bool all_held;         /* nothing has reached any target since the last fence */
    rx_site closing_fence; /* the last, if it asserted that none follows; else 0 */
    rx_site opening_call;  /* of the last post or start */
    rx_checked_lock lock_all;

    uint64_t alias;          /* see observe/check/loads/pages.h; 0 if it has none */
    unsigned char *snapshot; /* see observe/check/stores.h */
    rx_time snapshot_time;
    struct rx_checked *next;
} rx_checked;

RX_INLINE rx_checked *rx_checked_of(const ompi_win_t *ompi_win)
{
    return rx_module_of(rx_window_of(ompi_win))->checked;
}

/* Fills in the head of an access of ours, except for its time. */
RX_INLINE rx_access_head rx_checked_access(const rx_checked *self, int rank, unsigned code,
                                           rx_site site)
{
    return (rx_access_head){.site = site,
                            .window = rx_directory_member(&self->win->directory, rank).id,
                            .origin = self->win->rank,
                            .code = (uint8_t)code};
}

#endif
