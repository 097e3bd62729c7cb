#include "setup/destroy.h"

#include <stdlib.h>

#include "epoch/ending.h"
#include "epoch/fence.h"
#include "host/failures.h"
#include "memory/attached.h"
#include "progress/defer.h"
#include "route/lifecycle.h"
#include "setup/module.h"
#include "setup/sharing.h"
#include "window/control_message.h"
#include "window/fault.h"
#include "window/table.h"
#include "window/wait.h"

/* Once a rank has died there is no barrier in MPI_Win_free. The living ranks of the node may still
 * be writing to our memory, and are waited for. */
static void await_living_neighbours(rx_window *win)
{
    for (int local = 0; local < win->local_size; local++) {
        int rank = win->near_ranks[local];
        for (unsigned turns = 0; !rx_window_state(win, local)->freeing &&
                                 !rx_rank_has_failed(win->ompi_win->w_group, rank);)
            rx_pause(&turns);
    }
}

/* Any error has been reported by the call that ended its epoch. What is left to do here is to tell
 * the other ranks, so that they do not wait. */
void rx_window_quiesce(rx_window *win)
{
    RX_TRACE(RX_LOG_WINDOWS, win, "freeing it");
    rx_route_complete_all(win, RX_REMOTE);
    win->memory.state->freeing = true;
    if (win->control_messages.comm) {
        rx_routes_drain(win);
        rx_control_messages_meet(win);
    } else if (rx_barrier(win)) {
        rx_window_raise_alarm(win);
    }
    rx_routes_drain(win);
    if (win->fault.has_dead)
        await_living_neighbours(win);
    rx_poll_if_overdue();
    RX_TRACE(RX_LOG_WINDOWS, win, "freed");
}

static void release_memory(rx_window *win)
{
    rx_memory *memory = &win->memory;
    rx_unshare(win);
    rx_attached_delete(memory);
    rx_deregister(memory->rma, &memory->data_registration);
    rx_deregister(memory->rma, &memory->state_registration);
    if (win->fault.broken || rx_routing_is_busy(win))
        memory->label.token = 0;
    rx_segment_cache_keep((rx_cached_segment){memory->label, memory->segment});
    memory->segment = (rx_segment){0};
    rx_segment_release(&memory->private_data);
    free((void *)memory->inboxes);
    memory->inboxes = NULL;
    rx_control_messages_stop(win);
    rx_directory_release(&win->directory);
}

void rx_window_undo(rx_window *win)
{
    rx_routes_stop(win);
    release_memory(win);
}

static void withdraw(rx_window *win)
{
    win->ompi_win->w_osc_module = NULL;
    if (rx_module_of(win)->thread_need)
        rx_thread_release(rx_module_of(win)->thread_need);
    rx_windows_remove(win);
}

/* Stops a window but frees nothing, since a network may still work on it. */
static void keep_memory(rx_window *win)
{
    withdraw(win);
    rx_routes_stop_polling(win);
    rx_control_messages_stop(win);
    rx_progress_release();
}

void rx_window_destroy(rx_window *win)
{
    if (win->fault.has_dead && rx_plan_of(win)->uses_rdma) {
        keep_memory(win);
        return;
    }
    withdraw(win);
    rx_routes_stop(win);
    rx_defer_cancel(win);
    release_memory(win);
    rx_epochs_release(win);
    free(rx_module_of(win)->hints);
    rx_window_cleanup(win);
    rx_progress_release();
    /* Only a window that MPI_Finalize frees can still have a send whose callback names it. */
    if (!rx_routing_is_busy(win))
        free(win);
}

void rx_window_abandon(rx_window *win)
{
    win->memory.state->freeing = true;
    if (rx_routes_wind_down(win))
        rx_window_destroy(win);
    else
        keep_memory(win);
}
