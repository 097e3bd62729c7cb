/* The component: being loaded, and making and freeing a window. */
#include <stdlib.h>

#include "api/bid.h"
#include "api/entries.h"
#include "api/hints.h"
#include "api/name.h"
#include "api/report.h"
#include "api/settings.h"
#include "api/spelling.h"
#include "core/defer.h"
#include "core/fiber.h"
#include "core/packet.h"
#include "epoch/ending.h"
#include "epoch/epoch.h"
#include "host/census.h"
#include "host/device.h"
#include "host/thread.h"
#include "window/inboxes.h"
#include "window/notice.h"

__attribute__((visibility("default"))) extern ompi_osc_base_component_t RX_COMPONENT_SYMBOL;

/* This is our first code to run, so it must be the one to notice a wrong host. */
static int on_register(void)
{
    if (!rx_host_fits())
        return OMPI_ERR_NOT_AVAILABLE;
    rx_counters_register();
    return rx_settings_register(&RX_COMPONENT_SYMBOL.osc_version);
}

static int on_open(void)
{
    if (rx_settings.progress_thread)
        rx_thread_allow();
    rx_bid_prepare();
    return OMPI_SUCCESS;
}

static void set_up_waiting(void)
{
    const double longest = 1e9;
    double seconds = rx_settings.stall_seconds;
    rx_waiting.stall_nanoseconds =
        seconds > 0 && seconds < longest ? (uint64_t)(seconds * 1e9) + 1 : 0;
    rx_waiting.has_thread = rx_settings.progress_thread;
    if (rx_settings.report)
        rx_waiting.timed = true;
}

static int on_init(bool progress_threads, bool mpi_threads)
{
    (void)progress_threads;
    (void)mpi_threads;
    rx_threaded = opal_using_threads();
    rx_spelling_check();
    set_up_waiting();
    rx_devices_find();
    rx_kernels_init(rx_kernels_best());
    return OMPI_SUCCESS;
}

static int on_finalize(void)
{
    rx_report_summary();
    rx_windows_forget();
    rx_rails_forget();
    rx_spares_forget();
    rx_inboxes_forget();
    rx_census_forget();
    rx_thread_forget();
    rx_host_forget();
    rx_fiber_trim();
    rx_packet_trim();
    rx_defer_trim();
    return OMPI_SUCCESS;
}

static int on_query(ompi_win_t *host, void **base, size_t size, int disp_unit,
                    ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    (void)host;
    (void)base;
    (void)size;
    (void)disp_unit;
    (void)info;
    return rx_bid(comm, flavor);
}

/* The ranks of one node need no thread, since they never wait for each other to call MPI. */
static unsigned watch_transports(const rx_window *win)
{
    const rx_plan *plan = &win->plan;
    unsigned reach = plan->devices ? RX_BY_POLLING : 0;
    if (plan->uses_rdma)
        reach |= rx_thread_watch(plan->rail->btl);
    if (plan->carrier == RX_CARRIER_PML)
        reach |= RX_BY_PML;
    for (int rank = 0; plan->carrier == RX_CARRIER_BTL && rank < win->size; rank++) {
        if (rx_window_route(win, rank) == RX_MESSAGE)
            reach |= rx_thread_watch(rx_btl_send_link(win->host->w_group, rank).btl);
    }
    return reach;
}

static void start_thread(rx_window *win)
{
    unsigned reach = rx_settings.progress_thread ? watch_transports(win) : 0;
    if (reach && rx_thread_hold(reach))
        rx_say("cannot start the progress thread, so peers wait until this rank calls MPI.");
    else
        win->thread_reach = reach;
}

static void withdraw(rx_window *win)
{
    win->host->w_osc_module = NULL;
    if (win->thread_reach)
        rx_thread_release(win->thread_reach);
    rx_window_retire(win);
}

static void destroy(rx_window *win)
{
    withdraw(win);
    rx_routes_stop(win);
    rx_epochs_release(win);
    free(win->hints);
    rx_window_delete(win);
}

/* The end of MPI frees the windows that are left, in any state and each rank by itself. One that a
 * transport still works on keeps its memory. */
static void abandon(rx_window *win)
{
    rx_report_count(win);
    if (rx_routes_wind_down(win)) {
        destroy(win);
        return;
    }
    withdraw(win);
    rx_routes_stop_listening(win);
    rx_notices_stop(win);
    rx_progress_release();
}

static int on_free(ompi_win_t *host)
{
    rx_window *win = rx_window_of(host);
    rx_calling("MPI_Win_free");
    rx_host_restore_window(host, &win->spared_index);
    if (rx_host_is_ending()) {
        abandon(win);
        return MPI_SUCCESS;
    }
    rx_status status = rx_epochs_close(win);
    if (status) {
        rx_host_spare_window(host, &win->spared_index);
        win->troubled = true;
        return rx_return(status);
    }
    rx_epochs_part(win);
    rx_poll_if_overdue();
    rx_report_count(win);
    destroy(win);
    return MPI_SUCCESS;
}

bool rx_serves(const ompi_win_t *win)
{
    return win && win->w_osc_module && win->w_osc_module->osc_free == on_free;
}

static const char *creating_call(int flavor)
{
    switch (flavor) {
    case MPI_WIN_FLAVOR_ALLOCATE:
        return "MPI_Win_allocate";
    case MPI_WIN_FLAVOR_SHARED:
        return "MPI_Win_allocate_shared";
    case MPI_WIN_FLAVOR_DYNAMIC:
        return "MPI_Win_create_dynamic";
    default:
        return "MPI_Win_create";
    }
}

static rx_status set_up(rx_window *win, const rx_wishes *wishes)
{
    rx_calling(creating_call(win->flavor));
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_CREATION);
    rx_waiter_watch(&waiter);
    rx_status status = rx_window_setup(win, wishes);
    rx_waiter_unwatch(&waiter);
    return status;
}

static int on_select(ompi_win_t *host, void **base, size_t size, int disp_unit,
                     ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    /* An MPI session that began later may have raised the level. */
    if (opal_using_threads() && !rx_threaded)
        rx_threaded = true;
    rx_window *win = rx_window_new(host, flavor);
    if (!win)
        return rx_return(rx_window_setup_lacks_memory());
    rx_host_watch_for_end();
    rx_wishes wishes = {
        .comm = comm,
        .base = flavor == MPI_WIN_FLAVOR_CREATE ? *base : NULL,
        .size = size,
        .disp_unit = disp_unit,
        .reuse = rx_settings.reuse_segments,
        .stage_devices = rx_settings.disable_hmem,
        .on_demand = rx_settings.locking_mode == RX_ON_DEMAND,
        .fault = *rx_settings.fault ? rx_settings.fault : NULL,
        .routes = (unsigned)rx_settings.routes,
        .btls = rx_settings.btls ? rx_settings.btls : "",
        .btls_optional = rx_settings.btls_optional,
        .directory = rx_settings.backing_directory ? rx_settings.backing_directory : "",
        .start_routes = rx_routes_start,
        .stop_routes = rx_routes_stop,
    };
    rx_status status = rx_hints_read(win, info, &wishes);
    if (!status)
        status = set_up(win, &wishes);
    if (status) {
        destroy(win);
        return rx_return(status);
    }

    rx_install_data_calls(&win->super);
    if (rx_devices)
        rx_install_device_calls(&win->super);
    rx_install_sync_calls(&win->super);
    rx_install_memory_calls(&win->super);
    win->super.osc_free = on_free;
    host->w_osc_module = &win->super;
    win->queried = flavor == MPI_WIN_FLAVOR_SHARED;
    win->ready = true;
    start_thread(win);
    if (win->plan.carrier || win->plan.uses_rdma)
        rx_host_before_finalize(rx_epochs_finish_all);
    rx_hints_publish(win);
    rx_report_window(win);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED)
        *base = rx_pointer(win->exposed.base);
    *model = MPI_WIN_UNIFIED;
    return MPI_SUCCESS;
}

ompi_osc_base_component_t RX_COMPONENT_SYMBOL = {
    .osc_version =
        {
            OMPI_OSC_BASE_VERSION_3_0_0,
            .mca_component_name = RX_COMPONENT_NAME,
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_open_component = on_open,
            .mca_register_component_params = on_register,
        },
    .osc_init = on_init,
    .osc_query = on_query,
    .osc_select = on_select,
    .osc_finalize = on_finalize,
};
