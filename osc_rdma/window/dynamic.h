/* The regions that this rank has attached to a dynamic window, and the journal through which its
 * peers learn of them.
 *
 * Each attach and detach appends one entry, so a peer catches up at a cost that follows what has
 * changed and not what there is. A full journal is rewritten from the live regions, which starts
 * a new edition. The stamp in the rank's state holds edition and length; the edition is odd
 * during a rewrite, and a reader checks that it is the same before and after it reads. A journal
 * that was outgrown stays readable until the window is freed. */
#ifndef RX_WINDOW_DYNAMIC_H
#define RX_WINDOW_DYNAMIC_H

#include "window/window.h"

/* Followed by the region's handle. */
typedef struct {
    uint64_t base;
    uint64_t size : 63; /* 0 for a detach */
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

/* Gives RX_ERR_TYPE for device memory if the window chose its BTL without expecting any. */
rx_status rx_dynamic_attach(rx_window *win, uint64_t base, uint64_t size);
/* Hands over the region's registration, to be released once no peer can still use it. */
rx_status rx_dynamic_detach(rx_window *win, uint64_t base, rx_handle **registration);

/* What a reader at some stamp gets by message: the entries from `first` on, as many as fit. */
typedef struct {
    uint64_t stamp;
    uint32_t first, count;
} rx_journal_page;

RX_INLINE rx_journal_page rx_journal_page_for(const rx_window *win, uint64_t stamp,
                                              uint64_t reader_stamp, size_t capacity)
{
    rx_journal_page page = {stamp, 0, 0};
    uint32_t length = rx_stamp_length(stamp);
    if (rx_stamp_edition(reader_stamp) == rx_stamp_edition(stamp))
        page.first = (uint32_t)rx_min(rx_stamp_length(reader_stamp), length);
    size_t room = (capacity - sizeof page) / rx_journal_entry_size(win);
    page.count = (uint32_t)rx_min(length - page.first, room);
    return page;
}

/* `capacity` is at least the size of the page's header. */
void rx_dynamic_read(rx_window *win, uint64_t reader_stamp, void *page, size_t capacity);

#endif
