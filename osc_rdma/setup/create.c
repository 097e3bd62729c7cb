#include "setup/create.h"

#include <stdlib.h>

#include "epoch/ending.h"
#include "host/failures.h"
#include "host/finalize.h"
#include "memory/attached.h"
#include "route/lifecycle.h"
#include "route/peers.h"
#include "route/transfer/transfer.h"
#include "setup/addresses.h"
#include "setup/destroy.h"
#include "setup/hints.h"
#include "setup/node.h"
#include "setup/placement.h"
#include "setup/plan.h"
#include "setup/register.h"
#include "setup/setup_info.h"
#include "setup/sharing.h"
#include "setup/thread.h"
#include "window/control_message.h"
#include "window/table.h"
#include "window/wait.h"

enum {
    MOST_NODES_MET = 64
};

static void need_memory(rx_setup *self, bool got)
{
    if (!got)
        rx_setup_fail(self, RX_ERR_MEMORY, "out of memory. Free other windows or data.");
}

static void start_routes(rx_setup *self)
{
    rx_window *win = self->win;
    const rx_plan *plan = rx_plan_of(win);
    const rx_carrier *carrier = rx_routing_of(win)->carrier;
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        need_memory(self, !rx_attached_new(&win->memory));
    /* Control messages give a last barrier that needs no state. The rdma route needs that, since a
     * rank's state must stay registered until all its peers are done with it. */
    bool control_messages =
        plan->uses_rdma || (carrier && carrier->ends_with_window) || win->size > win->peer_slots;
    if (control_messages)
        need_memory(self, !rx_control_messages_start(win, self->control_comm));
    win->fault.raise_alarm = control_messages ? rx_control_messages_alarm : rx_routes_alarm;
    if (plan->near == RX_SINGLE_COPY) {
        win->memory.inboxes = calloc((size_t)win->local_size, sizeof *win->memory.inboxes);
        need_memory(self, win->memory.inboxes);
    }
    if (self->status || !rx_routes_start(win))
        return;
    if (plan->uses_rdma && !rx_routing_of(win)->pool)
        rx_register_failed(self, "its buffers");
    else
        need_memory(self, false);
}

/* Sets `*done` unless it must be tried again, in a plainer way. A rank that fails in a step goes on
 * to the next exchange, where all learn of it. */
static rx_status attempt(rx_setup *self, bool *done)
{
    RX_TRACE(RX_LOG_WINDOWS, self->win, "%d of the ranks are on this node, and rank %d leads them",
             self->win->local_size, self->win->near_ranks[0]);
    bool usable;
    rx_status status = rx_exchange_segment_infos(self, &usable);
    if (status)
        return status;

    rx_addresses record;
    memset(&record, 0, sizeof record);
    record.placing = usable && !self->status ? rx_place_memory(self) : RX_UNMADE;
    if (!rx_map_neighbours(self) && record.placing == RX_PLACED)
        record.placing = RX_UNMAPPED;
    rx_plan_choose(self);
    bool placed = record.placing == RX_PLACED && !self->status;
    record.registered = !placed || rx_register_window(self, record.keys);
    if (placed && record.registered && !self->status)
        start_routes(self);
    if (self->registration_failed && self->win->memory.rma)
        record.placing |= RX_UNREGISTERED;
    RX_TRACE(RX_LOG_WINDOWS, self->win, "exchanging addresses");
    return rx_exchange_addresses(self, &record, done);
}

static rx_status agree(rx_setup *self)
{
    rx_window *win = self->win;
    RX_TRACE(RX_LOG_WINDOWS, win, "creating it with %d ranks", win->size);
    rx_status status = rx_exchange_setup_infos(self);
    for (bool done = false; !status && !done;) {
        status = attempt(self, &done);
        rx_segment_seal(&win->memory.segment, rx_setting_text(rx_settings.backing_directory));
        if (status || !done) {
            rx_window_undo(win);
            self->reusing = false;
            self->token = 0;
        } else if (!win->memory.private_data.memory) {
            /* Only a segment that was made exactly as its shape says may be kept for reuse. */
            win->memory.label = (rx_segment_label){self->token, self->single_copy};
        }
    }
    return status;
}

/* For a network whose first contact needs the target. Locks and offers reach a rank's state through
 * its leader, who may be computing later on. */
static void meet_leaders(const rx_setup *self)
{
    rx_window *win = self->win;
    if (!rx_plan_of(win)->uses_rdma || !win->memory.rma->can.connects_slowly)
        return;
    int nodes = rx_directory_count_nodes(&win->directory);
    for (int node = 0; nodes <= MOST_NODES_MET && node < nodes; node++) {
        rx_peer *leader = rx_peer_at(win, rx_directory_leader(&win->directory, node));
        uint64_t word;
        if (leader && leader->state_link.state_endpoint)
            rx_transfer_read(leader, rx_peer_state_at(leader, RX_WORD(serving)), &word,
                             sizeof word);
    }
    rx_team_barrier(&self->all);
}

/* For a rank that has no memory even to take part in the exchanges. */
static rx_status lack_memory(void)
{
    rx_say(
        "cannot create a window: out of memory, or more than 2^20 windows. Free other windows or "
        "data.");
    return RX_ERR_MEMORY;
}

static rx_status set_up(rx_window *win, rx_params *params)
{
    rx_setup self = {.win = win, .params = params, .all = rx_team_of(params->comm)};
    if (rx_hints_read(win, params))
        return lack_memory();
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_CREATION);
    rx_waiter_watch(&waiter);
    self.control_comm = rx_communicator_for_window(params->comm);
    rx_status status = agree(&self);
    OBJ_RELEASE(self.control_comm);
    if (!status) {
        rx_place_remark(&self);
        meet_leaders(&self);
    }
    rx_waiter_unwatch(&waiter);
    free(self.setup_infos);
    return status == RX_ERR_MEMORY && !win->near_ranks ? lack_memory() : status;
}

static void open_to_peers(rx_window *win)
{
    if (!win->memory.loadable) {
        free(win->data_offsets);
        win->data_offsets = NULL;
    }
    win->ompi_win->w_osc_module = &win->super;
    win->ready = true;
    rx_share_segment(win);
    rx_hire_thread(win);
    if (rx_routing_of(win)->carrier || rx_plan_of(win)->uses_rdma)
        rx_ompi_before_finalize(rx_epochs_finish_all);
    rx_hints_publish(win);
    RX_TRACE(RX_LOG_WINDOWS, win, "created");
}

/* Messages can be addressed to the window from here on. */
static rx_window *new_window(ompi_win_t *ompi_win, int flavor)
{
    rx_module *module = calloc(1, sizeof *module);
    rx_window *win = (rx_window *)module;
    if (win && rx_window_init(win, ompi_win, flavor, sizeof(rx_peer_with_target)) &&
        rx_windows_add(win)) {
        rx_progress_hold();
        rx_ompi_watch_for_end();
        return win;
    }
    if (win)
        rx_window_cleanup(win);
    free(win);
    return NULL;
}

rx_status rx_window_create(ompi_win_t *ompi_win, rx_params *params, rx_window **made)
{
    rx_window *win = *made = new_window(ompi_win, params->flavor);
    if (!win)
        return lack_memory();
    rx_status status = set_up(win, params);
    if (status)
        rx_window_destroy(win);
    else
        open_to_peers(win);
    return status;
}
