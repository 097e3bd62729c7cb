#include "observe/check/clock.h"

#include "host/log.h"
#include "host/objects.h"

enum {
    CELL_COUNT = RX_CELL_EXCLUSIVE + 1,
    SHOWN_ROWS = 2,
    LOOK_ROWS = SHOWN_ROWS + 1, /* with the first cell, which the process may not have taken in */
    LOOKS_AT_ONCE = 64
};

static struct {
    MPI_Win win;
    rx_word *shown; /* our part of it: the clock as a message carries it, and then the cells */
    rx_time *times;
    uint64_t
        *stale; /* counts, so that a look can tell whether the entry has been marked again since */
    bool *always;     /* whether an entry is always stale */
    uint64_t changes; /* of the times */
    uint64_t *left;   /* by cell and process: `changes` when we last left the clock there */
    rx_clock_snapshot *current; /* or NULL */
} self;

static size_t ranks(void)
{
    return (size_t)rx_check.ranks;
}

static MPI_Aint place_of(rx_cell cell)
{
    return (MPI_Aint)((SHOWN_ROWS + cell) * ranks());
}

static ompi_osc_base_module_t *calls(void)
{
    return self.win->w_osc_module;
}

void rx_clock_start(void)
{
    size_t bytes = (SHOWN_ROWS + CELL_COUNT) * rx_clock_snapshot_bytes();
    self.times = rx_check_allocate(rx_clock_snapshot_bytes());
    self.stale = rx_check_allocate(rx_clock_snapshot_bytes());
    self.always = rx_check_allocate(ranks());
    self.left = rx_check_allocate(CELL_COUNT * rx_clock_snapshot_bytes());
    self.win = rx_ompi_allocate_window(bytes, sizeof(rx_time), "the checking mode's clocks",
                                       (void *)&self.shown);
    if (!self.win) {
        rx_say("the checking mode cannot make its own window of %zu bytes, and ends the job.",
               bytes);
        abort();
    }
    memset((void *)self.shown, 0, bytes);
    calls()->osc_fence(MPI_MODE_NOSUCCEED, self.win);
    calls()->osc_lock_all(MPI_MODE_NOCHECK, self.win);
}

void rx_clock_stop(void)
{
    calls()->osc_unlock_all(self.win);
    ompi_win_free(self.win);
    rx_clock_snapshot_release(self.current);
    free(self.times);
    free(self.stale);
    free(self.always);
    free(self.left);
    memset(&self, 0, sizeof self);
}

/* The owner loads and stores its words of the window while one-sided calls reach them, as MPI's
 * unified memory model allows. ThreadSanitizer would object where another thread makes the call. */
__attribute__((no_sanitize("thread"))) static void show(size_t place, rx_time time)
{
    atomic_store_explicit(&self.shown[place], time, memory_order_release);
}

__attribute__((no_sanitize("thread"))) static rx_time shown_at(size_t place)
{
    return atomic_load_explicit(&self.shown[place], memory_order_acquire);
}

static void advance(size_t process, rx_time time)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    if (time <= self.times[process])
        return;
    self.times[process] = time;
    show(process, time);
    self.changes++;
    rx_clock_snapshot_release(self.current);
    self.current = NULL;
}

static void merge_times(const void *times)
{
    for (size_t process = 0; process < ranks(); process++) {
        rx_time time;
        memcpy(&time, (const char *)times + process * sizeof time, sizeof time);
        advance(process, time);
    }
}

/* The program may have seen anything that others have written to its windows. */
static void take_in_memory(void)
{
    for (size_t process = 0; process < ranks(); process++)
        advance(process, shown_at((size_t)place_of(RX_CELL_MEMORY) + process));
}

rx_time rx_clock_tick(void)
{
    advance((size_t)rx_check.rank, self.times[rx_check.rank] + 1);
    return self.times[rx_check.rank];
}

rx_time rx_clock_tick_in_advance(void)
{
    rx_time now = rx_clock_tick();
    self.changes--;
    return now;
}

void rx_clock_confirm(void)
{
    self.changes++;
}

rx_clock_snapshot *rx_clock_snapshot_new(const void *times)
{
    rx_clock_snapshot *clock_snapshot =
        rx_check_allocate(sizeof *clock_snapshot + rx_clock_snapshot_bytes());
    clock_snapshot->holders = 1;
    memcpy(clock_snapshot->times, times, rx_clock_snapshot_bytes());
    return clock_snapshot;
}

rx_clock_snapshot *rx_clock_now(void)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    take_in_memory();
    if (!self.current)
        self.current = rx_clock_snapshot_new(self.times);
    self.current->holders++;
    return self.current;
}

void rx_clock_snapshot_release(rx_clock_snapshot *clock_snapshot)
{
    RX_ASSERT(!clock_snapshot || clock_snapshot->holders);
    if (clock_snapshot && !--clock_snapshot->holders)
        free(clock_snapshot);
}

static void set_stale(size_t process, uint64_t count)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    self.stale[process] = count;
    show(ranks() + process, count || self.always[process]);
}

void rx_clock_mark_stale(int process)
{
    if (process != rx_check.rank)
        set_stale((size_t)process, self.stale[process] + 1);
}

void rx_clock_mark_always_stale(int process)
{
    self.always[process] = process != rx_check.rank;
    rx_clock_mark_stale(process);
}

void rx_clock_write(void *carried)
{
    take_in_memory();
    memcpy(carried, (const void *)self.shown, rx_clock_bytes());
}

/* `seen`, which may be NULL, has the processes at which we have just looked. */
static void merge_stale(const void *carried, const bool *seen)
{
    for (int process = 0; process < rx_check.ranks; process++) {
        uint64_t stale;
        memcpy(&stale, (const char *)carried + rx_clock_snapshot_bytes() + process * sizeof stale,
               sizeof stale);
        if (stale && !(seen && seen[process]))
            rx_clock_mark_stale(process);
    }
}

void rx_clock_merge(const void *carried)
{
    merge_times(carried);
    merge_stale(carried, NULL);
}

/* Reads rows of the clocks' window from some processes, atomically, since others may be raising
 * them. The caller frees them. Called without the mutex. */
static rx_time *fetch(const int *processes, int count, MPI_Aint place, size_t rows)
{
    RX_ASSERT_OUTSIDE(RX_IN_CHECKER);
    int words = (int)(rows * ranks());
    rx_time *fetched = rx_check_allocate((size_t)count * rows * rx_clock_snapshot_bytes());
    for (int i = 0; i < count; i++)
        calls()->osc_get_accumulate(NULL, 0, MPI_UINT64_T, fetched + (size_t)i * (size_t)words,
                                    words, MPI_UINT64_T, processes[i], place, words, MPI_UINT64_T,
                                    MPI_NO_OP, self.win);
    for (int i = 0; i < count; i++)
        calls()->osc_flush(processes[i], self.win);
    return fetched;
}

static int list_stale(const bool *seen, int *processes, uint64_t *counts)
{
    int count = 0;
    for (int process = 0; process < rx_check.ranks && count < LOOKS_AT_ONCE; process++) {
        if ((!self.stale[process] && !self.always[process]) || (seen && seen[process]))
            continue;
        counts[count] = self.stale[process];
        processes[count++] = process;
    }
    return count;
}

bool rx_clock_is_settled(void)
{
    int processes[LOOKS_AT_ONCE];
    uint64_t counts[LOOKS_AT_ONCE];
    return !list_stale(NULL, processes, counts);
}

void rx_clock_settle(void)
{
    int processes[LOOKS_AT_ONCE];
    uint64_t counts[LOOKS_AT_ONCE];
    bool *seen = NULL;
    rx_check_enter();
    for (int count; (count = list_stale(seen, processes, counts));) {
        rx_check_leave();
        seen = seen ? seen : rx_check_allocate(ranks());
        rx_time *looks = fetch(processes, count, 0, LOOK_ROWS);
        rx_check_enter();
        for (int i = 0; i < count; i++)
            seen[processes[i]] = true;
        for (int i = 0; i < count; i++) {
            const rx_time *look = looks + (size_t)i * LOOK_ROWS * ranks();
            merge_times(look);
            merge_times(look + place_of(RX_CELL_MEMORY));
            merge_stale(look, seen);
            if (self.stale[processes[i]] == counts[i])
                set_stale((size_t)processes[i], 0);
        }
        free(looks);
    }
    rx_check_leave();
    free(seen);
}

void rx_clock_leave(rx_cell cell, const int *processes, int count)
{
    uint64_t *left = self.left + cell * ranks();
    rx_check_enter();
    rx_clock_snapshot *clock_snapshot = rx_clock_now();
    uint64_t changes = self.changes;
    bool is_stale = false;
    for (int i = 0; i < count; i++)
        is_stale |= left[processes[i]] != changes;
    rx_check_leave();
    for (int i = 0; is_stale && i < count; i++)
        calls()->osc_accumulate(clock_snapshot->times, rx_check.ranks, MPI_UINT64_T, processes[i],
                                place_of(cell), rx_check.ranks, MPI_UINT64_T, MPI_MAX, self.win);
    for (int i = 0; is_stale && i < count; i++)
        calls()->osc_flush(processes[i], self.win);
    rx_check_enter();
    for (int i = 0; i < count; i++)
        left[processes[i]] = changes;
    rx_clock_snapshot_release(clock_snapshot);
    rx_check_leave();
}

void rx_clock_collect(rx_cell cell, const int *processes, int count)
{
    for (int first = 0; first < count; first += LOOKS_AT_ONCE) {
        int part = (int)rx_min(LOOKS_AT_ONCE, (uint64_t)(count - first));
        rx_time *cells = fetch(processes + first, part, place_of(cell), 1);
        rx_check_enter();
        for (int i = 0; i < part; i++)
            merge_times(cells + (size_t)i * ranks());
        rx_check_leave();
        free(cells);
    }
}
