#include "observe/check/buffer.h"

#include <inttypes.h>

#include "host/device.h"
#include "observe/check/finding.h"
#include "observe/check/loads/watchpoints.h"
#include "observe/check/own.h"
#include "observe/marks.h"
#include "setup/settings.h"

static rx_interval *in_flight[2]; /* by whether they are results */

/* No one operation gets more than a part of the memory. */
static size_t most_bytes(void)
{
    return rx_check_share() / 4;
}

static void add_run(rx_runs *runs, rx_vector vector)
{
    if (!(runs->count & (runs->count - 1))) {
        rx_vector *larger = rx_check_allocate(rx_max(2 * runs->count, 1) * sizeof *larger);
        if (runs->count)
            memcpy(larger, runs->vectors, runs->count * sizeof *larger);
        free(runs->vectors);
        runs->vectors = larger;
    }
    runs->vectors[runs->count++] = vector;
    runs->blocks += vector.count;
    runs->low = rx_min(runs->low, rx_vector_low(vector));
    runs->high = rx_max(runs->high, rx_vector_high(vector));
}

bool rx_runs_find(rx_runs *runs, const rx_buffer *buffer, uint64_t bytes)
{
    rx_layout layout;
    rx_span span;
    rx_cursor cursor;
    *runs = (rx_runs){0};
    if (rx_describe(buffer, &layout, &span))
        return false;
    runs->low = UINT64_MAX;
    rx_cursor_open(&cursor, span);
    const uint64_t most = rx_max(most_bytes() / sizeof(rx_interval), 1);
    while (bytes && runs->blocks <= most) {
        rx_vector vector = rx_cursor_take(&cursor, bytes);
        bytes -= vector.block * vector.count;
        add_run(runs, vector);
    }
    rx_description_release(span.layout);
    if (runs->blocks <= most)
        return true;
    rx_check_forgets();
    free(runs->vectors);
    *runs = (rx_runs){0};
    return false;
}

/* One step of the checksum. Each step is one to one, so a change of any one word shows. */
static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 29;
}

static uint64_t sum_of(const rx_watched *self)
{
    uint64_t sums[4] = {0}, words[RX_COUNT_OF(sums)];
    for (const rx_interval *block = self->blocks; block < self->blocks + self->runs.blocks;
         block++) {
        for (uint64_t at = block->low; at < block->high; at += sizeof words) {
            if (block->high - at >= sizeof words)
                memcpy(words, rx_pointer(at), sizeof words);
            else
                memcpy(memset(words, 0, sizeof words), rx_pointer(at), block->high - at);
            for (size_t i = 0; i < RX_COUNT_OF(sums); i++)
                sums[i] = mix(sums[i], words[i]);
        }
    }
    return mix(mix(mix(mix(0, sums[0]), sums[1]), sums[2]), sums[3]);
}

static bool can_be_read(const rx_watched *self)
{
    return !rx_device_holds(self->runs.low);
}

static void mark_blocks(const rx_watched *self, void (*mark)(uint64_t address, uint64_t bytes))
{
    for (uint64_t i = 0; self->stand_in && i < self->runs.blocks; i++)
        mark(self->blocks[i].low, self->blocks[i].high - self->blocks[i].low);
}

/* Watches for the program's own accesses to a buffer. Watchpoints go to its two ends, since a loop
 * seldom misses both. Valgrind or AddressSanitizer is told of all of a result that has a stand-in,
 * which MPI will not touch unless it lies in a window. */
static void guard(rx_watched *self)
{
    const rx_interval *first = self->blocks, *last = first + self->runs.blocks - 1;
    rx_watchpoint_set(self, first->low, first->high,
                      self->is_result ? RX_WATCH_RESULT : RX_WATCH_ORIGIN);
    if (self->is_result && (last != first || last->high - last->low > sizeof(uint64_t)))
        rx_watchpoint_set(self, last->high - 1, last->high, RX_WATCH_RESULT_END);
    self->is_marked = !rx_own_is_exposed(self->runs.low, self->runs.high);
    if (self->is_marked)
        mark_blocks(self, rx_mark_forbidden);
}

static void unguard(rx_watched *self)
{
    rx_watchpoints_clear(self);
    if (self->is_marked)
        mark_blocks(self, rx_mark_allowed);
    self->is_marked = false;
}

/* Returns whether the block meets another operation's. Neither buffer is then watched for changes,
 * which would only repeat the report. */
static bool report_overlaps(rx_watched *self, rx_interval *set, const rx_interval *block)
{
    bool any = false;
    for (const rx_interval *met = rx_intervals_meeting(set, block->low, block->high); met;
         met = met->next_found) {
        rx_watched *other = met->owner;
        const rx_buffer_owner *first = other->owner, *own = self->owner;
        if (first == own)
            continue;
        any = self->is_shared = other->is_shared = true;
        unguard(other);
        uint64_t key = rx_finding_key(RX_FOUND_SHARED_BUFFER, 0, own->win, first->site, own->site);
        if (key)
            rx_finding_report(key, RX_FOUND_SHARED_BUFFER, own->win,
                              "%s is not complete when %s uses addresses %#" PRIx64 " to %#" PRIx64
                              " of its buffer, and one of them fetches there. Give each its own "
                              "buffer, or complete the first.",
                              rx_site_describe(first->site, first->win->rank).text,
                              rx_site_describe(own->site, own->win->rank).text,
                              rx_max(met->low, block->low), rx_min(met->high, block->high) - 1);
    }
    return any;
}

/* A block that overlaps another stays out of the set, with no owner, so that a loop does not heap
 * up such blocks. */
static void enter_blocks(rx_watched *self)
{
    rx_interval *block = self->blocks = rx_check_allocate(self->runs.blocks * sizeof *block);
    for (size_t run = 0; run < self->runs.count; run++) {
        rx_vector vector = self->runs.vectors[run];
        for (; vector.count; vector.count--, vector.start += (uint64_t)vector.stride, block++) {
            *block = (rx_interval){.low = vector.start,
                                   .high = vector.start + vector.block,
                                   .tag = rx_address(block),
                                   .owner = self};
            bool meets = report_overlaps(self, in_flight[true], block);
            if ((self->is_result && report_overlaps(self, in_flight[false], block)) || meets)
                block->owner = NULL;
            else
                rx_intervals_add(&in_flight[self->is_result], block);
        }
    }
}

size_t rx_buffer_watch(rx_watched *self, const rx_buffer_owner *owner, const rx_buffer *buffer,
                       uint64_t bytes, bool is_result)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    if (!bytes || !rx_runs_find(&self->runs, buffer, bytes))
        return 0;
    self->owner = owner;
    self->is_result = is_result;
    enter_blocks(self);
    uint64_t span = self->runs.high - self->runs.low;
    if (is_result && span <= most_bytes() && can_be_read(self))
        self->stand_in = malloc(span);
    if (is_result ? self->stand_in != NULL : can_be_read(self))
        self->sum = sum_of(self);
    if (rx_settings.check_loads && !self->is_shared && can_be_read(self))
        guard(self);
    return self->runs.count * sizeof(rx_vector) + self->runs.blocks * sizeof(rx_interval) +
           (self->stand_in ? span : 0);
}

uint64_t rx_buffer_redirect(const rx_watched *self, uint64_t address)
{
    return self->stand_in ? address - self->runs.low + rx_address(self->stand_in) : address;
}

static void report_touches(rx_interval *set, uint64_t address, rx_site site)
{
    for (const rx_interval *met = rx_intervals_meeting(set, address, address + 1); met;
         met = met->next_found) {
        rx_watched *self = met->owner;
        const rx_window *win = self->owner->win;
        uint64_t key = rx_finding_key(RX_FOUND_TOUCHED_BUFFER, 0, win, self->owner->site, site);
        self->is_shared = true;
        if (key)
            rx_finding_report(
                key, RX_FOUND_TOUCHED_BUFFER, win,
                "%s is not complete when %s touches its %s buffer, at address %#" PRIx64
                ". Complete it first, by a flush, a wait or the end of the epoch.",
                rx_site_describe(self->owner->site, win->rank).text,
                rx_site_describe(site, win->rank).text, self->is_result ? "result" : "origin",
                address);
    }
}

void rx_buffers_touched(uint64_t address, bool writes, rx_site site)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    report_touches(in_flight[true], address, site);
    if (writes)
        report_touches(in_flight[false], address, site);
}

void rx_buffer_end_access(rx_watched *self)
{
    if (!self->owner || self->is_entered)
        return;
    self->is_entered = true;
    rx_own_enter(
        (rx_own_access){self->owner->site, self->is_result, RX_AS_BUFFER, self->owner->issued, 0},
        self->runs.vectors, self->runs.count, self->runs.low, self->runs.high);
}

void rx_buffer_verify(rx_watched *self)
{
    unguard(self);
    if (!self->owner || (self->is_result ? !self->stand_in : !can_be_read(self)) ||
        self->is_shared || self->sum == sum_of(self))
        return;
    rx_finding_of_call(
        RX_FOUND_CHANGED_BUFFER, self->is_result, self->owner->win, self->owner->site,
        "was not complete when its %s buffer, at addresses %#" PRIx64 " to %#" PRIx64
        ", changed. %s the buffer alone until a flush, a wait or the end of the "
        "epoch.",
        self->is_result ? "result" : "origin", self->runs.low, self->runs.high - 1,
        rx_own_is_exposed(self->runs.low, self->runs.high)
            ? "It lies in a window, and another report names any operation that wrote "
              "there. If none does, leave"
            : "Leave");
}

void rx_buffer_release(rx_watched *self, bool delivers)
{
    unguard(self);
    if (delivers)
        rx_buffer_end_access(self);
    for (uint64_t i = 0; i < self->runs.blocks; i++) {
        const rx_interval *block = &self->blocks[i];
        if (delivers && self->stand_in)
            memcpy(rx_pointer(block->low), self->stand_in + (block->low - self->runs.low),
                   block->high - block->low);
        if (block->owner)
            rx_intervals_remove(&in_flight[self->is_result], block);
    }
    free(self->runs.vectors);
    free(self->blocks);
    free(self->stand_in);
    *self = (rx_watched){0};
}
