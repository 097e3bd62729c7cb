/* The component: being loaded, and making and freeing a window. */
#include "api/data.h"
#include "api/memory.h"
#include "api/status.h"
#include "api/sync.h"
#include "core/part.h"
#include "epoch/ending.h"
#include "host/abi_check.h"
#include "host/device.h"
#include "host/finalize.h"
#include "host/job.h"
#include "host/name.h"
#include "observe/check/check.h"
#include "observe/counters.h"
#include "observe/observers.h"
#include "route/failures.h"
#include "setup/create.h"
#include "setup/destroy.h"
#include "setup/query.h"
#include "setup/settings.h"
#include "setup/spelling.h"
#include "setup/survey.h"
#include "window/wait.h"

__attribute__((visibility("default"))) extern ompi_osc_base_component_t RX_COMPONENT_SYMBOL;

static int on_free(ompi_win_t *ompi_win)
{
    RX_IN_CALL();
    rx_window *win = rx_window_of(ompi_win);
    rx_calling("MPI_Win_free");
    rx_ompi_restore_window(ompi_win, &win->fault.spared_index);
    if (rx_ompi_is_ending()) {
        rx_observers_remove(win);
        rx_window_abandon(win);
        return MPI_SUCCESS;
    }
    rx_observers_freeing(win);
    rx_status status = rx_epochs_close(win);
    if (status) {
        rx_ompi_spare_window(ompi_win, &win->fault.spared_index);
        win->fault.pending = true;
        return rx_return(status);
    }
    rx_check_closed(win);
    rx_window_quiesce(win);
    rx_observers_remove(win);
    rx_window_destroy(win);
    return MPI_SUCCESS;
}

/* This is our first code to run, so it must be the one to notice a wrong host. */
static int on_register(void)
{
    if (!rx_abi_matches())
        return OMPI_ERR_NOT_AVAILABLE;
    rx_counters_register(rx_serves_window);
    return rx_settings_register(&RX_COMPONENT_SYMBOL.osc_version);
}

static int on_open(void)
{
    rx_query_prepare();
    return OMPI_SUCCESS;
}

static void set_up_waiting(void)
{
    const double longest = 1e9;
    double seconds = rx_settings.stall_seconds;
    rx_waiting.stall_nanoseconds =
        seconds > 0 && seconds < longest ? (uint64_t)(seconds * 1e9) + 1 : 0;
    rx_progress_now_and_then = rx_waiting.stall_nanoseconds ? rx_waiter_oversee_requests : NULL;
    rx_waiting.aborts = rx_settings.stall_aborts;
    if (rx_settings.report)
        rx_waiting.timed = true;
}

static int on_init(bool progress_threads, bool mpi_threads)
{
    rx_threaded = opal_using_threads();
    rx_serve_takes_shortcuts = rx_settings.shortcuts;
    rx_spelling_check();
    set_up_waiting();
    rx_survey_start(progress_threads, mpi_threads);
    rx_parts_start();
    return OMPI_SUCCESS;
}

static int on_finalize(void)
{
    rx_thread_stop();
    RX_EXCLUDE_THREAD();
    rx_parts_stop();
    return OMPI_SUCCESS;
}

/* Set-up that is put off until the first window, so that other programs do not pay for it. */
static void prepare_for_windows(void)
{
    rx_devices_find();
    rx_kernels_init(rx_kernels_best());
}

static int on_query(ompi_win_t *ompi_win, void **base, size_t size, rx_unit disp_unit,
                    ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    (void)ompi_win;
    (void)base;
    (void)size;
    (void)disp_unit;
    (void)info;
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare_for_windows);
    RX_EXCLUDE_THREAD();
    rx_survey_configure();
    return rx_query_priority(comm, flavor);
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

static int on_unknown_call(void)
{
    rx_say(
        "this Open MPI has made a call on a window that rdmax does not have. Use the MPIX_ calls "
        "of rdmax.h for notified RMA, or leave rdmax out with --mca osc ^" RX_COMPONENT_NAME ".");
    return MPI_ERR_UNSUPPORTED_OPERATION;
}

static void install_calls(rx_window *win)
{
    for (size_t slot = 0; slot < RX_COUNT_OF(win->slots); slot++)
        win->slots[slot] = on_unknown_call;
    rx_install_data_calls(win);
    rx_install_sync_calls(&win->super);
    rx_install_memory_calls(&win->super);
    win->super.osc_free = on_free;
}

static int on_select(ompi_win_t *ompi_win, void **base, size_t size, rx_unit disp_unit,
                     ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    /* An MPI session that began later may have raised the thread level. */
    if (opal_using_threads() && !rx_threaded)
        rx_biased_allow_threads();
    RX_IN_CALL();
    rx_failures_watch();
    rx_query_won(comm);
    rx_calling(creating_call(flavor));
    rx_params params = {.comm = comm,
                        .flavor = flavor,
                        .base = flavor == MPI_WIN_FLAVOR_CREATE ? *base : NULL,
                        .size = size,
                        .disp_unit = disp_unit,
                        .info = info};
    rx_window *win;
    rx_observers_creating(params.base, size);
    rx_status status = rx_window_create(ompi_win, &params, &win);
    if (status)
        return rx_return(status);
    install_calls(win);
    uint64_t memory = rx_observers_add(win, creating_call(flavor));
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED)
        *base = rx_pointer(memory);
    *model = MPI_WIN_UNIFIED;
    return MPI_SUCCESS;
}

ompi_osc_base_component_t RX_COMPONENT_SYMBOL = {
    .osc_version =
        {
            RX_OSC_INTERFACE,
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
