/* The origin's buffers of operations in flight: which overlap, and which change.
 *
 * A result is fetched into memory of ours, and reaches the program only on completion. So the
 * program's buffer must not change either, and a load that comes too early gets the old value. */
#ifndef RX_OBSERVE_CHECK_BUFFER_H
#define RX_OBSERVE_CHECK_BUFFER_H

#include "core/tables/intervals.h"
#include "host/datatype.h"
#include "observe/check/clock.h"
#include "observe/check/site.h"
#include "window/window.h"

/* The bytes that a count and datatype name. All zeros is none. */
typedef struct {
    rx_vector *vectors;
    size_t count;
    uint64_t blocks, low, high;
} rx_runs;

/* Finds the runs of a buffer's first `bytes`, which must not be 0. Needs no mutex. False if there
 * are too many to keep. */
bool rx_runs_find(rx_runs *runs, const rx_buffer *buffer, uint64_t bytes);

/* Who a buffer belongs to. */
typedef struct {
    const rx_window *win;
    rx_site site;
    rx_clock_snapshot *issued;
} rx_buffer_owner;

/* A buffer in flight. All zeros is one that is not watched. */
typedef struct {
    const rx_buffer_owner *owner;
    rx_runs runs;
    rx_interval *blocks;
    uint64_t sum;
    bool is_result;
    bool is_shared;          /* with another operation or with the program, as has been reported */
    bool is_entered;         /* as an access to this process's own windows */
    bool is_marked;          /* as forbidden, for Valgrind and AddressSanitizer */
    unsigned char *stand_in; /* for the bytes from `low` to `high`, or NULL */
} rx_watched;

/* Starts watching a buffer, and returns how many bytes of memory that takes. */
size_t rx_buffer_watch(rx_watched *self, const rx_buffer_owner *owner, const rx_buffer *buffer,
                       uint64_t bytes, bool is_result);

/* What to give the window in place of the buffer's address. */
uint64_t rx_buffer_redirect(const rx_watched *self, uint64_t address);

/* Reports a load or store of the program's, if a buffer in flight has the byte. */
void rx_buffers_touched(uint64_t address, bool writes, rx_site site);

/* MPI is done with the buffer. If that lies in a window, others may race with it there. */
void rx_buffer_end_access(rx_watched *self);

/* On completion, rx_buffer_verify reports a change, and is called first for all buffers that
 * complete together. rx_buffer_release then stops watching, and hands over the result if it
 * `delivers`. */
void rx_buffer_verify(rx_watched *self);
void rx_buffer_release(rx_watched *self, bool delivers);

#endif
