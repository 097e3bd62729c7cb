#include "observe/check/loads/loads.h"

#include <errno.h>

#include "host/files.h"
#include "observe/check/buffer.h"
#include "observe/check/finding.h"
#include "observe/check/loads/pages.h"
#include "observe/check/loads/pauses.h"
#include "observe/check/loads/signals.h"
#include "observe/check/loads/watchpoints.h"
#include "observe/check/own.h"
#include "observe/check/shadow.h"
#include "observe/marks.h"
#include "setup/settings.h"

enum {
    MOST_FLAGS = 1 << 16
};

static bool is_on;
static rx_map *flags; /* by address */

static void say_once(const char *what, const char *why)
{
    if (rx_check.rank == 0)
        rx_say("the checking mode does not watch %s: %s.", what, why);
}

void rx_loads_start(void)
{
    if (!rx_settings.check_loads)
        return;
    if (rx_runs_under_valgrind()) {
        say_once("window memory", "under Valgrind, only memcheck's marks on results are set");
        return;
    }
    if (!rx_signals_can_watch()) {
        say_once("loads and stores", "that needs an x86-64 processor");
        return;
    }
    if (!rx_watchpoints_open())
        say_once(
            "buffers, or created and dynamic windows, and a handler for SIGSEGV or SIGTRAP must "
            "be installed before the first window",
            errno == EACCES || errno == EPERM
                ? "perf_event_open is forbidden, as by kernel.perf_event_paranoid above 2"
                : "the kernel has no four watchpoints that raise a signal");
    rx_hits_start();
    rx_pauses_start();
    rx_ompi_watch_files(rx_pages_open_all);
    rx_segments_can_be_aliased = is_on = true;
}

void rx_loads_stop(void)
{
    if (!is_on)
        return;
    rx_segments_can_be_aliased = is_on = false;
    rx_pauses_stop();
    rx_signals_give_back();
    rx_watchpoints_close();
    rx_ompi_watch_files(NULL);
    rx_hits_stop();
    rx_map_clear(&flags, NULL);
}

void rx_loads_add(rx_checked *window)
{
    const rx_window *win = window->win;
    static bool has_said;
    if (!is_on || win->flavor != MPI_WIN_FLAVOR_ALLOCATE || !win->memory.exposed.size)
        return;
    if (rx_plan_of(win)->alignment <= rx_page_size())
        window->alias = rx_pages_add(win->memory.exposed.base, win->memory.exposed.size);
    if (!window->alias && !has_said)
        say_once("all of an allocated window", "it cannot be mapped a second time");
    has_said |= !window->alias;
}

void rx_loads_remove(rx_checked *window)
{
    rx_watchpoints_clear(window);
    if (window->alias)
        rx_pages_remove(window->alias);
}

static void note_flag(uint64_t address)
{
    if (rx_map_size(flags) == MOST_FLAGS)
        rx_map_clear(&flags, NULL);
    rx_map_set(&flags, address, (void *)&flags);
}

static void collect(uint64_t so_far, bool with_windows, bool before_sync)
{
    static const char *const names[] = {
        [RX_HIT_LOAD] = "a load", [RX_HIT_STORE] = "a store", [RX_HIT_EITHER] = "a load or store"};
    rx_clock_snapshot *now = with_windows ? rx_clock_now() : NULL;
    for (rx_hit hit; rx_hit_take(&hit, so_far);) {
        uint64_t address = hit.address + rx_pages_shift(hit.address, hit.address + 1);
        rx_own_access access = {rx_site_of(&hit.stack, names[hit.kind]), hit.kind == RX_HIT_STORE,
                                RX_BY_INSTRUCTION, now, hit.time};
        rx_checked_counts.loads++;
        rx_clock_confirm();
        rx_buffers_touched(address, access.writes, access.site);
        if (before_sync && !access.writes && !rx_hits_are_waiting())
            note_flag(address);
        if (with_windows && (access.writes || !rx_map_get(flags, address)))
            rx_own_enter(access, &(rx_vector){address, 0, 1, 1}, 1, address, address + 1);
    }
    rx_clock_snapshot_release(now);
}

void rx_loads_collect(uint64_t so_far, bool before_sync)
{
    if (rx_hits_are_waiting())
        collect(so_far, rx_clock_is_settled(), before_sync);
}

void rx_loads_collect_for_buffers(void)
{
    if (rx_hits_are_waiting())
        collect(UINT64_MAX, false, false);
}

/* A window with no alias has one watchpoint at best. Races repeat, so it goes to the bytes that
 * were last written by an operation. */
static void follow_last_write(void)
{
    static const rx_checked *followed;
    rx_written last = rx_shadow_take_last_write();
    const rx_checked *window = rx_checked_windows;
    while (window && window->win != last.win)
        window = window->next;
    if (!window || window->alias || rx_plan_of(last.win)->devices)
        return;
    uint64_t base = last.win->memory.exposed.base;
    rx_watchpoints_clear(followed);
    rx_watchpoint_set(followed = window, base + last.low, base + last.high, RX_WATCH_WINDOW);
}

void rx_loads_resume(void)
{
    if (!is_on || !rx_checked_windows)
        return;
    rx_hits_set_time(rx_clock_tick_in_advance());
    follow_last_write();
    if (rx_hits_are_affordable())
        rx_signals_watch(!rx_ompi_has_files());
}

uint64_t rx_loads_unwatched(rx_buffer buffer)
{
    if (!is_on || buffer.count <= 0 || !buffer.type)
        return buffer.address;
    const opal_datatype_t *type = &buffer.type->super;
    uint64_t travel = (uint64_t)(buffer.count - 1) * (uint64_t)(type->ub - type->lb);
    bool goes_down = type->ub < type->lb;
    uint64_t low = buffer.address + (uint64_t)type->true_lb + (goes_down ? travel : 0);
    uint64_t high = buffer.address + (uint64_t)type->true_ub + (goes_down ? 0 : travel);
    return buffer.address + (type->size ? rx_pages_shift(low, high) : 0);
}
