#include "window/control_message.h"

#include "net/pml/port.h"
#include "window/fault.h"
#include "window/table.h"
#include "window/wait.h"

enum {
    ROOTS = 2
};

/* Nobody waits for an alarm to leave, or for a post in a broken window, so these are sent from
 * memory that lasts. An alarm is only the first field, and is sent from the directory. A post is
 * the first two, and is sent from its peer. */
typedef struct {
    uint32_t window;
    union {
        uint32_t is_answer;
        uint32_t poster;
    };
    uint64_t value;
} control_message;

static void note_post(rx_window *win, uint32_t poster)
{
    rx_control_messages *self = &win->control_messages;
    rx_mutex_enter(&self->mutex);
    bool lost = !rx_map_set(&self->posts, poster, self);
    rx_mutex_leave(&self->mutex);
    if (lost)
        rx_window_break(win, (int)poster, RX_ERR_MEMORY);
}

bool rx_control_messages_take_post(rx_window *win, int rank)
{
    rx_control_messages *self = &win->control_messages;
    rx_mutex_enter(&self->mutex);
    bool came = rx_map_get(self->posts, (uint32_t)rank);
    rx_map_set(&self->posts, (uint32_t)rank, NULL);
    rx_mutex_leave(&self->mutex);
    return came;
}

static void receive(const void *message, size_t length)
{
    control_message got = {0};
    memcpy(&got, message, rx_min(length, sizeof got));
    rx_window *win = rx_windows_acquire(got.window);
    if (!win)
        return;
    rx_control_messages *self = &win->control_messages;
    if (length < sizeof got) {
        if (length > sizeof got.window)
            note_post(win, got.poster);
        else
            win->memory.state->alarm = true;
        self->unreceived--;
    } else if (got.is_answer) {
        self->totals[self->answers % 2] = got.value;
        self->answers++;
    } else {
        self->sum += got.value;
        self->arrivals++;
    }
    rx_windows_release(win);
}

rx_status rx_control_messages_start(rx_window *win, ompi_communicator_t *comm)
{
    OBJ_RETAIN(comm);
    win->control_messages.comm = comm;
    win->control_messages.port =
        rx_port_open(comm, RX_TAG_CONTROL, sizeof(control_message), receive);
    return win->control_messages.port ? RX_OK : RX_ERR_MEMORY;
}

void rx_control_messages_stop(rx_window *win)
{
    rx_port_close(win->control_messages.port);
    win->control_messages.port = NULL;
    if (win->control_messages.comm)
        OBJ_RELEASE(win->control_messages.comm);
    win->control_messages.comm = NULL;
    rx_map_clear(&win->control_messages.posts, NULL);
}

static ompi_request_t *send_unanswered(rx_window *win, int rank, const void *message, size_t length)
{
    ompi_request_t *request =
        rx_pml_send(win->control_messages.comm, rank, RX_TAG_CONTROL, message, length);
    win->control_messages.unreceived += request != NULL;
    return request;
}

void rx_control_messages_alarm(rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        const void *id = rx_directory_id(&win->directory, rank);
        ompi_request_t *request =
            rank == win->rank ? NULL : send_unanswered(win, rank, id, sizeof win->id);
        if (request)
            ompi_request_free(&request);
    }
}

rx_status rx_control_messages_post(rx_peer *peer)
{
    rx_window *win = peer->win;
    if (peer->rank == win->rank) {
        note_post(win, (uint32_t)peer->rank);
        return RX_OK;
    }
    ompi_request_t *request =
        send_unanswered(win, peer->rank, peer->post_message, sizeof peer->post_message);
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_waiter_for(win, peer->rank, RX_FOR_SENDS);
         request && !status && !rx_pml_is_done(request);)
        status = rx_waiter_pause(&waiter);
    return request && !rx_pml_finish(request) ? status
                                              : rx_window_break(win, peer->rank, RX_ERR_TRANSPORT);
}

/* These waits go on in a broken window, and end only if the PML itself fails or a rank dies. */
static bool is_hopeless(const rx_window *win)
{
    return win->fault.has_dead || *rx_port_loss(win->control_messages.port);
}
static void take_turn(rx_waiter *waiter)
{
    rx_waiter_begin_turn(waiter);
    rx_pause(&waiter->turns);
    rx_waiter_end_turn(waiter);
}

static bool tell(rx_waiter *waiter, int64_t rank, bool is_answer, uint64_t value)
{
    const rx_window *win = waiter->win;
    control_message sent = {rx_directory_member(&win->directory, (int)rank).id, {is_answer}, value};
    ompi_request_t *request =
        rx_pml_send(win->control_messages.comm, (int)rank, RX_TAG_CONTROL, &sent, sizeof sent);
    while (request && !rx_pml_is_done(request) && !win->fault.has_dead)
        take_turn(waiter);
    if (request && !rx_pml_is_done(request))
        ompi_request_cancel(request);
    return request && !rx_pml_finish(request);
}

static bool await(rx_waiter *waiter, const rx_word *word, uint64_t count)
{
    while (*word < count && !is_hopeless(waiter->win))
        take_turn(waiter);
    return *word >= count;
}

/* Hands a sum up the tree, and gives the total. Ranks 0 and 1 are both roots, and trade theirs. */
static bool pass_up(rx_waiter *waiter, uint64_t wave, uint64_t *sum)
{
    const rx_window *win = waiter->win;
    bool root = win->rank < ROOTS;
    if (win->size == 1)
        return true;
    if (!tell(waiter, root ? !win->rank : (win->rank - ROOTS) / 2, root, *sum) ||
        !await(waiter, &win->control_messages.answers, wave))
        return false;
    *sum = (root ? *sum : 0) + win->control_messages.totals[(wave - 1) % 2];
    return true;
}

/* Sums `unreceived` up a binary tree and hands the total down, until that is zero. A rank sends no
 * counted message once it is here, so a total of zero means that all have arrived. */
void rx_control_messages_meet(rx_window *win)
{
    if (win->fault.broken)
        rx_window_raise_alarm(win);
    win->fault.alarm_is_out = true;

    rx_control_messages *self = &win->control_messages;
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_FREE);
    int64_t first_child = 2 * (int64_t)win->rank + ROOTS;
    int children = (first_child < win->size) + (first_child + 1 < win->size);
    uint64_t total = 1;
    for (uint64_t wave = 1; total; wave++) {
        if (!await(&waiter, &self->arrivals, wave * (uint64_t)children))
            return;
        total = atomic_exchange(&self->sum, 0) + self->unreceived;
        if (!pass_up(&waiter, wave, &total))
            return;
        for (int i = 0; i < children; i++)
            tell(&waiter, first_child + i, true, total);
    }
}
