#include "api/memory.h"

#include <inttypes.h>

#include "api/status.h"
#include "epoch/epoch.h"
#include "epoch/lock_all.h"
#include "memory/attached.h"
#include "route/regions.h"

static int refuse_static(const rx_window *win, const char *call)
{
    return rx_return(rx_fail(win, RX_ERR_FLAVOR, call, "the window is not a dynamic one"));
}

static int on_attach(ompi_win_t *ompi_win, void *base, size_t size)
{
    static const char call[] = "MPI_Win_attach";
    rx_window *win = rx_window_of(ompi_win);
    if (!win->memory.attached)
        return refuse_static(win, call);
    RX_IN_CALL();
    rx_status status = rx_attached_add(&win->memory, rx_address(base), size);
    if (win->memory.exposed.indirect)
        win->admits_thread = false;
    rx_window_tick(win, &win->ticks);
    if (!status)
        return MPI_SUCCESS;
    const char *cause = "cannot be registered. Raise the limit on locked memory (ulimit -l)";
    if (status == RX_ERR_ATTACH)
        cause = "overlap attached memory, or are no valid range. Attach each byte once";
    if (status == RX_ERR_TYPE)
        cause = "are on a device, which the window's BTL does not reach. Use the device before the "
                "window is created, or leave \"rdma\" out of osc_rdmax_routes";
    return rx_return(rx_fail(win, RX_ERR_ATTACH, call, "%zu bytes at %p %s", size, base, cause));
}

static int on_detach(ompi_win_t *ompi_win, const void *base)
{
    static const char call[] = "MPI_Win_detach";
    rx_window *win = rx_window_of(ompi_win);
    if (!win->memory.attached)
        return refuse_static(win, call);
    RX_IN_CALL();
    rx_calling(call);
    rx_registration *registration;
    rx_status status = rx_attached_remove(&win->memory, rx_address(base), &registration);
    if (status == RX_ERR_BASE)
        return rx_return(rx_fail(win, status, call, "no attached region starts at %p", base));
    status = rx_first_error(status, rx_regions_announce_detach(win));
    rx_deregister(win->memory.rma, &registration);
    rx_window_tick(win, &win->ticks);
    return status ? rx_return(rx_window_conclude(win, call, status)) : MPI_SUCCESS;
}

static bool is_loadable(const rx_window *win, int rank)
{
    return rank == win->rank || (win->memory.loadable && rx_window_is_near(win, rank));
}

static int first_with_memory(const rx_window *win)
{
    for (int local = 0; local < win->local_size; local++) {
        int rank = win->near_ranks[local];
        if (is_loadable(win, rank) && rx_directory_member(&win->directory, rank).size)
            return rank;
    }
    return 0;
}

/* As MPI 4.1 allows, any window but a dynamic one answers: with no bytes for memory that cannot be
 * loaded from here. */
static int on_shared_query(ompi_win_t *ompi_win, int rank, size_t *size, rx_unit *disp_unit,
                           void *base)
{
    static const char call[] = "MPI_Win_shared_query";
    rx_window *win = rx_window_of(ompi_win);
    if (win->memory.attached)
        return rx_return(rx_fail(win, RX_ERR_FLAVOR, call, "the window is a dynamic one"));
    if (rank == MPI_PROC_NULL)
        rank = first_with_memory(win);
    if (!rx_window_has_rank(win, rank))
        return rx_return(rx_epoch_refuse_rank(win, rank, call));

    RX_IN_CALL();
    bool loadable = is_loadable(win, rank);
    rx_member member = rx_directory_member(&win->directory, rank);
    /* In a contiguous window even a rank with no bytes has an address. Programs use it as the start
     * of the next rank's memory. */
    bool placed = loadable && (member.size || win->memory.contiguous);
    void *memory = placed ? rx_pointer(rx_window_mapping(win, (int)member.local_rank)) : NULL;
    memcpy(base, &memory, sizeof memory);
    *size = loadable ? member.size : 0;
    *disp_unit = (rx_unit)member.disp_unit;
    return loadable && rank != win->rank ? rx_return(rx_epoch_cover(win, rank)) : MPI_SUCCESS;
}

void rx_install_memory_calls(ompi_osc_base_module_t *module)
{
    module->osc_win_attach = on_attach;
    module->osc_win_detach = on_detach;
    module->osc_win_shared_query = on_shared_query;
}
