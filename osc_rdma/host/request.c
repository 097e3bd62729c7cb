#include "host/request.h"

#include <stdlib.h>

#include "core/part.h"
#include "core/threads/biased.h"
#include "host/errors.h"
#include "host/finalize.h"
#include "host/log.h"

enum {
    MOST_SPARES = 1024
};

typedef struct request {
    ompi_request_t super;
    rx_completion completion;
    rx_program_callback ending;
    const char *call;
    int target;
    rx_word owners; /* the user and the operation: either may finish first */
    rx_word age;    /* see rx_requests_age */
    struct request *next_spare;
    struct request *next, **link; /* among all that exist */
} request;

/* Unlike Open MPI's free lists, this gives the memory of a burst back. */
static struct {
    rx_mutex mutex;
    request *first;
    unsigned count;
    request *all; /* spare or not */
} spares;

static request *request_of(rx_completion *completion)
{
    return (request *)((char *)completion - offsetof(request, completion));
}

static request *take_spare(void)
{
    rx_mutex_enter(&spares.mutex);
    request *self = spares.first;
    if (self) {
        spares.first = self->next_spare;
        spares.count--;
    }
    rx_mutex_leave(&spares.mutex);
    return self;
}

static void destroy(request *self)
{
    rx_mutex_enter(&spares.mutex);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    rx_mutex_leave(&spares.mutex);
    OBJ_DESTRUCT(&self->super);
    free(self);
}

static void retire(request *self)
{
    OMPI_REQUEST_FINI(&self->super);
    rx_mutex_enter(&spares.mutex);
    bool kept = spares.count < MOST_SPARES;
    if (kept) {
        self->next_spare = spares.first;
        spares.first = self;
        spares.count++;
    }
    rx_mutex_leave(&spares.mutex);
    if (!kept)
        destroy(self);
}

static void disown(request *self)
{
    if (!rx_count(&self->owners, -1))
        retire(self);
}

static int on_free(ompi_request_t **handle)
{
    /* With this load, a thread that has waited for the request sees its results, whether or not
     * Open MPI's wait has a memory barrier. */
    (void)atomic_load_explicit(&((request *)*handle)->completion.count, memory_order_acquire);
    disown((request *)*handle);
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static void explain(const request *self, const char *text)
{
    const ompi_win_t *win = self->super.req_mpi_object.win;
    if (rx_ompi_errors_are_fatal(win) || rx_logs(RX_LOG_ERRORS))
        rx_say("%s on rank %d: its request for rank %d %s", self->call,
               ompi_group_rank(win->w_group), self->target, text);
}

static int on_cancel(ompi_request_t *handle, int complete)
{
    (void)complete;
    const request *self = (request *)handle;
    rx_say("MPI_Cancel: the request of %s cannot be cancelled. Wait for it instead.", self->call);
    return MPI_ERR_REQUEST;
}

static void end(rx_program_callback *ending)
{
    request *self = (request *)((char *)ending - offsetof(request, ending));
    const rx_completion *completion = &self->completion;
    if (completion->status && !completion->explained && !rx_ompi_is_ending())
        explain(self, completion->status == RX_ERR_RANGE
                          ? "names memory that has been detached. Detach a region only once all "
                            "accesses to it are complete."
                          : "has failed in transport. Check that rank's host, its memory and the "
                            "network.");
    self->super.req_status.MPI_ERROR = rx_error_class(completion->status);
    /* 5.0 marks the request with no barrier, so a waiter could see that before the data. */
    atomic_thread_fence(memory_order_release);
    ompi_request_complete(&self->super, true);
    disown(self);
}

static void on_complete(rx_completion *completion)
{
    rx_biased_run_in_program(&request_of(completion)->ending);
}

static request *make(void)
{
    request *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    OBJ_CONSTRUCT(&self->super, ompi_request_t);
    self->super.req_type = OMPI_REQUEST_WIN;
    self->super.req_status = ompi_status_empty;
    self->super.req_free = on_free;
    self->super.req_cancel = on_cancel;
    self->completion.complete = on_complete;
    self->ending.run = end;
    rx_mutex_enter(&spares.mutex);
    self->next = spares.all;
    if (self->next)
        self->next->link = &self->next;
    *(self->link = &spares.all) = self;
    rx_mutex_leave(&spares.mutex);
    return self;
}

rx_completion *rx_request_new(ompi_win_t *win, const char *call, int target)
{
    request *self = take_spare();
    if (!self && !(self = make()))
        return NULL;
    OMPI_REQUEST_INIT(&self->super, false);
    self->super.req_state = OMPI_REQUEST_ACTIVE;
    self->super.req_mpi_object.win = win;
    atomic_init(&self->completion.count, 1);
    atomic_init(&self->completion.status, RX_OK);
    atomic_init(&self->completion.explained, false);
    self->call = call;
    self->target = target;
    atomic_init(&self->owners, 2);
    atomic_init(&self->age, 0);
    return &self->completion;
}

void rx_request_hand_over(rx_completion *completion, rx_status status, ompi_request_t **handle)
{
    if (completion->count == 1 && !status && !completion->status) {
        retire(request_of(completion));
        rx_request_done(handle);
        return;
    }
    *handle = &request_of(completion)->super;
    rx_completion_drop(completion, status);
}

static rx_request_facts facts_of(const request *self)
{
    return (rx_request_facts){self->super.req_mpi_object.win, self->call, self->target};
}

bool rx_request_is_under_way(const ompi_request_t *handle, rx_request_facts *facts)
{
    if (handle->req_free != on_free || REQUEST_COMPLETE(handle))
        return false;
    *facts = facts_of((const request *)handle);
    return true;
}

/* A spare request may still have a count, if it was never handed over. That is cleared first, so
 * that it does not pass for an incomplete one. */
void rx_requests_age(uint64_t added, uint64_t limit,
                     void (*tell)(rx_request_facts request, uint64_t before, uint64_t age))
{
    rx_mutex_enter(&spares.mutex);
    for (request *each = spares.first; each; each = each->next_spare)
        rx_set(&each->completion.count, 0);
    for (request *each = spares.all; each; each = each->next) {
        uint64_t age = each->completion.count ? rx_tally(&each->age, added) : 0;
        if (age >= limit)
            tell(facts_of(each), age - added, age);
    }
    rx_mutex_leave(&spares.mutex);
}

/* Frees the spare requests. */
static void stop_part(void)
{
    for (request *self; (self = take_spare());)
        destroy(self);
}

RX_PART(RX_STAGE_SPARES, NULL, stop_part);
