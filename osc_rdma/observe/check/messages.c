#include "observe/check/messages.h"

#include "core/threads/mutex.h"
#include "host/startup.h"
#include "net/pml/tap.h"
#include "observe/check/clock.h"
#include "observe/check/loads/hits.h"
#include "observe/check/loads/loads.h"
#include "observe/check/loads/pauses.h"
#include "observe/check/sends.h"

/* A receive that lacks its clock, or a clock that lacks its receive. */
typedef struct unpaired {
    struct unpaired *next;
    int rank;
    int64_t tag; /* a clock travels from here on */
    rx_time clock[];
} unpaired;

typedef struct {
    unpaired *first, **end;
} queue;

/* The receives and clocks of one communicator. It holds a reference to that, and lasts while it has
 * anything unpaired or unfinished. */
typedef struct tracked_comm {
    struct tracked_comm *next;
    ompi_communicator_t *comm;
    queue receives, clocks;
    bool loose;                  /* no new receive is paired, and every clock counts at once */
    _Atomic unsigned unfinished; /* receives that were posted while it was */
    bool may_get_clocks;         /* for those, since it was last emptied */
    unsigned users;
} tracked_comm;

static tracked_comm *tracked_comms;

static size_t travelling_bytes(void)
{
    return sizeof(int64_t) + rx_clock_bytes();
}

static void append(queue *list, unpaired *item)
{
    item->next = NULL;
    *list->end = item;
    list->end = &item->next;
}

static void drop(queue *list, unpaired **link)
{
    unpaired *item = *link;
    *link = item->next;
    if (!item->next)
        list->end = link;
    free(item);
}

static bool matches(const unpaired *receive, const unpaired *clock)
{
    return receive->rank == clock->rank &&
           (receive->tag == clock->tag || (receive->tag == MPI_ANY_TAG && clock->tag >= 0));
}

static void loosen(tracked_comm *self)
{
    self->loose = true;
    for (; self->clocks.first; drop(&self->clocks, &self->clocks.first))
        rx_clock_merge(self->clocks.first->clock);
}

static void take_clock(tracked_comm *self, unpaired *clock)
{
    unpaired **link = &self->receives.first;
    while (*link && !matches(*link, clock))
        link = &(*link)->next;
    if (!*link && !self->loose) {
        append(&self->clocks, clock);
        return;
    }
    if (*link)
        drop(&self->receives, link);
    rx_clock_merge(clock->clock);
    free(clock);
}

static void take_receive(tracked_comm *self, int rank, int tag, bool consumes)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    unpaired receive = {NULL, rank, tag}, **link = &self->clocks.first;
    while (*link && !matches(&receive, *link))
        link = &(*link)->next;
    if (*link)
        rx_clock_merge((*link)->clock);
    if (*link && consumes)
        drop(&self->clocks, link);
    else if (consumes && !self->loose)
        append(&self->receives,
               memcpy(rx_check_allocate(sizeof receive), &receive, sizeof receive));
}

/* Takes a clock if one has come, by a receive that is cancelled at once. A probe would run
 * progress, and we may be inside that. Called without the mutex. */
static unpaired *receive_clock(ompi_communicator_t *comm)
{
    RX_ASSERT_OUTSIDE(RX_IN_CHECKER);
    unpaired *clock = rx_check_allocate(sizeof *clock + rx_clock_bytes());
    ompi_request_t *request =
        rx_pml_receive(comm, MPI_ANY_SOURCE, RX_TAG_CLOCK, &clock->tag, travelling_bytes());
    if (request && !rx_pml_is_done(request))
        ompi_request_cancel(request);
    while (request && !rx_pml_is_done(request))
        opal_progress();
    bool came = request && !request->req_status._cancelled;
    clock->rank = came ? request->req_status.MPI_SOURCE : 0;
    if (request && !rx_pml_finish(request) && came)
        return clock;
    free(clock);
    return NULL;
}

/* Leaves the mutex for a while. Another thread may have received the clock that this one needs, so
 * threads take turns. */
static void receive_clocks(tracked_comm *self)
{
    static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    self->users++;
    rx_check_leave();
    pthread_mutex_lock(&turn);
    for (unpaired *clock; (clock = receive_clock(self->comm)); rx_check_leave()) {
        rx_check_enter();
        take_clock(self, clock);
    }
    pthread_mutex_unlock(&turn);
    rx_check_enter();
    self->users--;
}

static bool is_needed(const tracked_comm *self)
{
    bool is_freed = ((const opal_object_t *)self->comm)->obj_reference_count == 1;
    return self->users || self->may_get_clocks || self->unfinished ||
           (!is_freed && (self->receives.first || self->clocks.first));
}

/* Called without the mutex. */
static void release(tracked_comm *gone)
{
    for (tracked_comm *next; gone; gone = next) {
        next = gone->next;
        while (gone->receives.first)
            drop(&gone->receives, &gone->receives.first);
        OBJ_RELEASE(gone->comm);
        if (!gone->unfinished) /* a receive that outlives MPI_Finalize may still count it down */
            free(gone);
    }
}

static void catch_up(bool is_last)
{
    tracked_comm *gone = NULL;
    rx_check_enter();
    for (tracked_comm *each = tracked_comms; each; each = each->next) {
        each->may_get_clocks = each->unfinished;
        if (each->loose || each->receives.first)
            receive_clocks(each);
    }
    for (tracked_comm **link = &tracked_comms, *each; (each = *link);) {
        if (is_needed(each) && !is_last) {
            link = &each->next;
            continue;
        }
        loosen(each);
        *link = each->next;
        each->next = gone;
        gone = each;
    }
    rx_check_leave();
    release(gone);
}

void rx_messages_catch_up(void)
{
    catch_up(false);
}

void rx_messages_judge_loads(void)
{
    uint64_t hits = rx_hits_so_far();
    rx_messages_catch_up();
    rx_check_enter();
    rx_loads_collect(hits, false);
    rx_check_leave();
}

static tracked_comm *track(ompi_communicator_t *comm)
{
    tracked_comm *self = tracked_comms;
    while (self && self->comm != comm)
        self = self->next;
    if (self)
        return self;
    self = rx_check_allocate(sizeof *self);
    *self = (tracked_comm){tracked_comms, comm, .receives.end = &self->receives.first,
                           .clocks.end = &self->clocks.first};
    OBJ_RETAIN(comm);
    return tracked_comms = self;
}

/* Order can pass through another job, which has no clocks for us. */
static void mark_all_stale(void (*mark_stale)(int process))
{
    for (int process = 0; process < rx_check.ranks; process++)
        mark_stale(process);
}

static int process_of(ompi_communicator_t *comm, int rank)
{
    return rx_world_rank_of(comm->c_remote_group, rank);
}

static _Atomic unsigned *on_receiving(ompi_communicator_t *comm, int rank, int tag,
                                      rx_tap_receive how)
{
    rx_pause_before_call();
    if (rx_hits_are_waiting())
        rx_messages_judge_loads();
    bool is_foreign = rank >= 0 ? process_of(comm, rank) < 0 : OMPI_COMM_IS_DYNAMIC(comm);
    rx_check_enter();
    if (is_foreign)
        mark_all_stale(how == RX_TAP_POSTED ? rx_clock_mark_always_stale : rx_clock_mark_stale);
    tracked_comm *self = track(comm);
    /* Threads give neither their sends nor their receives an order. */
    if (rank == MPI_ANY_SOURCE || rx_threaded)
        loosen(self);
    if (how == RX_TAP_PROBED)
        receive_clocks(self);
    if (!is_foreign)
        take_receive(self, rank, tag, how != RX_TAP_PROBED);
    _Atomic unsigned *unfinished = self->loose && how == RX_TAP_POSTED ? &self->unfinished : NULL;
    self->unfinished += unfinished != NULL;
    self->users++; /* or another thread could drop it before it has been emptied */
    rx_check_leave();
    rx_messages_catch_up();
    rx_check_enter();
    self->users--;
    rx_loads_resume();
    rx_check_leave();
    return unfinished;
}

static void on_sending(ompi_communicator_t *comm, int rank, int tag)
{
    if (process_of(comm, rank) < 0)
        return;
    rx_messages_judge_loads();
    rx_sent *message = rx_check_allocate(sizeof *message + travelling_bytes());
    int64_t wide_tag = tag;
    *message = (rx_sent){.rank = rank, .length = travelling_bytes()};
    rx_check_enter();
    rx_clock_write(mempcpy(message->bytes, &wide_tag, sizeof wide_tag));
    rx_loads_resume();
    rx_check_leave();
    rx_sends_add(comm, RX_TAG_CLOCK, message);
}

static void on_synchronising(ompi_communicator_t *comm, int rank, bool has_ended)
{
    void (*mark_stale)(int process) = has_ended ? rx_clock_mark_stale : rx_clock_mark_always_stale;
    int process = process_of(comm, rank);
    rx_check_enter();
    if (process < 0)
        mark_all_stale(mark_stale);
    else
        mark_stale(process);
    rx_check_leave();
}

void rx_messages_start(void)
{
    static const rx_tap tap = {on_sending, on_synchronising, on_receiving, rx_loads_unwatched};
    rx_tap_begin(&tap);
}

void rx_messages_stop(void)
{
    rx_tap_end();
    catch_up(true);
}
