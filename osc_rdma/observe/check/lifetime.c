#include "observe/check/lifetime.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "host/device.h"
#include "observe/check/finding.h"
#include "setup/hints.h"

void rx_check_promises(const rx_checked *window, const char *call)
{
    const rx_window *win = window->win;
    rx_promises promised = rx_hints_promises(win);
    rx_member own = rx_directory_member(&win->directory, win->rank);
    for (int rank = 0; (promised.same_size || promised.same_disp_unit) && rank < win->size;
         rank++) {
        rx_member other = rx_directory_member(&win->directory, rank);
        bool size = promised.same_size && own.size != other.size;
        if (size || (promised.same_disp_unit && own.disp_unit != other.disp_unit))
            rx_finding_of_call(
                RX_FOUND_PROMISE, size, win, rx_site_here(call),
                "gives %s, but has %" PRIu64 " where rank %d has %" PRIu64 ". Drop the hint.",
                size ? "same_size" : "same_disp_unit", size ? own.size : (uint64_t)own.disp_unit,
                rank, size ? other.size : (uint64_t)other.disp_unit);
    }
}

static void report_open(const rx_checked *window, const char *call, rx_site opening,
                        const char *closing)
{
    rx_site site = rx_site_here(call);
    uint64_t key = rx_finding_key(RX_FOUND_OPEN_EPOCH, 0, window->win, opening, site);
    if (key)
        rx_finding_report(key, RX_FOUND_OPEN_EPOCH, window->win,
                          "%s has opened it, and %s comes first. Call %s before that.",
                          rx_site_describe(opening, window->win->rank).text,
                          rx_site_describe(site, window->win->rank).text, closing);
}

void rx_check_epochs_are_closed(const rx_checked *window, const char *call)
{
    const rx_epochs *epochs = rx_epochs_of(window->win);
    for (int rank = 0; epochs->locks && rank < window->win->size; rank++) {
        if (window->targets[rank].lock.before)
            report_open(window, call, window->targets[rank].lock.site, "MPI_Win_unlock");
    }
    if (window->lock_all.before)
        report_open(window, call, window->lock_all.site, "MPI_Win_unlock_all");
    if (epochs->started || epochs->posted)
        report_open(window, call, window->opening_call,
                    epochs->started ? "MPI_Win_complete" : "MPI_Win_wait");
    if (epochs->access == RX_ACCESS_FENCE && window->pending)
        rx_finding_of_call(RX_FOUND_OPEN_EPOCH, 0, window->win, rx_site_here(call),
                           "comes while %" PRIu64 " of its operations await a fence. Call "
                           "MPI_Win_fence before that.",
                           window->pending);
}

void rx_check_is_mapped(const rx_checked *window, const char *call, uint64_t region)
{
    const rx_exposed *memory = &window->win->memory.exposed;
    uint64_t base = memory->base, size = memory->size;
    if (memory->regions) {
        rx_mutex_enter(memory->regions_mutex);
        const rx_region *found = rx_regions_find(memory->regions, region);
        base = region;
        size = found && found->base == region ? found->size : 0;
        rx_mutex_leave(memory->regions_mutex);
    }
    uint64_t start = rx_round_down(base, rx_page_size());
    if (size && !rx_device_holds(base) && msync(rx_pointer(start), base + size - start, MS_ASYNC) &&
        errno == ENOMEM)
        rx_finding_of_call(RX_FOUND_UNMAPPED, 0, window->win, rx_site_here(call),
                           "finds that addresses %#" PRIx64 " to %#" PRIx64 " are gone. Free the "
                           "memory only after that call.",
                           base, base + size - 1);
}
