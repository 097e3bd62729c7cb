/* The regions that this rank has attached to a dynamic window, and the journal through which its
 * peers learn of them.
 *
 * Each attach and detach appends one entry, so a peer catches up at a cost that follows what has
 * changed and not what there is. A full journal is rewritten from the live regions, which starts
 * a new edition. The stamp in the rank's state holds edition and length; the edition is odd
 * during a rewrite, and a reader checks that it is the same before and after it reads. A journal
 * that was outgrown stays readable until the window is freed. It also grows when a reader says that
 * editions pass faster than it can read one.
 *
 * Peers that come by message read no journal: they ask for the regions at an address. */
#ifndef RX_WINDOW_DYNAMIC_H
#define RX_WINDOW_DYNAMIC_H

#include "window/window.h"

/* Followed by the region's handle. */
typedef struct {
    uint64_t base;
    uint64_t size : 62; /* 0 for a detach */
    uint64_t read_only : 1;
    uint64_t on_device : 1;
} rx_journal_entry;

RX_INLINE uint64_t rx_stamp(uint64_t edition, uint64_t length)
{
    return edition << 32 | length;
}

RX_INLINE uint32_t rx_stamp_edition(uint64_t stamp)
{
    return (uint32_t)(stamp >> 32);
}

RX_INLINE uint32_t rx_stamp_length(uint64_t stamp)
{
    return (uint32_t)stamp;
}

RX_INLINE size_t rx_window_handle_size(const rx_window *win)
{
    return win->plan.rail ? rx_round_up(win->plan.rail->handle_size, sizeof(uint64_t)) : 0;
}

RX_INLINE size_t rx_journal_entry_size(const rx_window *win)
{
    return sizeof(rx_journal_entry) + rx_window_handle_size(win);
}

rx_status rx_dynamic_new(rx_window *win);
void rx_dynamic_delete(rx_window *win);

/* Gives RX_ERR_TYPE for device memory if the window has chosen a BTL that cannot reach it. */
rx_status rx_dynamic_attach(rx_window *win, uint64_t base, uint64_t size);
/* Hands over the region's registration, to be released once no peer can still use it. */
rx_status rx_dynamic_detach(rx_window *win, uint64_t base, rx_handle **registration);

/* Copies from this rank's own journal, which another thread may be changing. */
void rx_dynamic_copy(rx_window *win, void *to, uint64_t address, uint64_t bytes);

/* The answer to a look-up: a count, and that many entries without handles. */
typedef struct {
    uint64_t count;
    rx_journal_entry entries[];
} rx_region_page;

/* Fills a page with the regions that end after `address`, lowest first. `capacity` is at least the
 * size of its header. */
void rx_dynamic_look_up(rx_window *win, uint64_t address, void *page, size_t capacity);

#endif
