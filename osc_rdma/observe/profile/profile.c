#include "observe/profile/profile.h"

#include <inttypes.h>

#include "host/job.h"
#include "host/request_waits.h"
#include "observe/event.h"
#include "observe/profile/costs.h"
#include "observe/profile/files.h"
#include "observe/profile/summary.h"
#include "observe/profile/timeline.h"
#include "setup/settings.h"

enum {
    LONG_WAIT = 1000000,
    LONG_CALL = 10000 /* shorter data calls and idle flushes would only fill the trace */
};

/* The mutex guards the timeline and the windows' tallies too. */
static struct {
    pthread_mutex_t mutex;
    rx_profiled *windows;
    uint64_t began; /* 0 while the profile is off */
} self = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* A wait is reported turn by turn. It has ended when another begins, or its call returns. */
static _Thread_local struct {
    rx_profiled *window; /* of the call that this thread is in, or NULL */
    rx_slice wait;
    uint64_t noted_time; /* see rx_profile_note_time */
} current;

bool rx_profile_is_on(void)
{
    return *rx_setting_text(rx_settings.profile);
}

static rx_tally_of_peer *tally_of(rx_profiled *window, int rank)
{
    static rx_tally_of_peer lost;
    void *tally = rx_map_get(window->peers, (uint32_t)rank);
    if (!tally && (tally = calloc(1, sizeof lost)))
        rx_map_set(&window->peers, (uint32_t)rank, tally);
    return tally ? tally : &lost;
}

static void end_wait(void)
{
    const rx_slice *wait = &current.wait;
    uint64_t lasted = wait->end - wait->begin;
    if (lasted) {
        rx_tally_of_peer *tally = tally_of(current.window, wait->rank);
        tally->waited[wait->awaited] += lasted;
        bool is_late = lasted > LONG_WAIT &&
                       (wait->awaited == RX_FOR_ANSWER || wait->awaited == RX_FOR_REQUEST);
        tally->long_nanoseconds += is_late ? lasted : 0;
        rx_timeline_add(wait);
    }
    current.wait = (rx_slice){0};
}

static void watch_wait(const rx_waiter *waiter, uint64_t now)
{
    if (!current.window || current.window->win != waiter->win)
        return;
    if (current.wait.begin != waiter->since) {
        pthread_mutex_lock(&self.mutex);
        end_wait();
        pthread_mutex_unlock(&self.mutex);
    }
    current.wait = (rx_slice){"waiting for ", waiter->since, now,         waiter->win->number,
                              waiter->rank,   RX_SLICE_WAIT, waiter->what};
}

static void end_epoch(uint64_t *since, const char *name, rx_slice call)
{
    if (*since)
        rx_timeline_add(
            &(rx_slice){name, *since, call.end, call.window, call.rank, RX_SLICE_EPOCH, 0});
    *since = 0;
}

static void follow_lock(rx_profiled *window, const rx_call *call, rx_slice slice)
{
    rx_tally_of_peer *tally = tally_of(window, call->rank);
    end_epoch(&tally->locked_since, tally->exclusive ? "exclusive lock" : "shared lock", slice);
    if (call->action == RX_DO_LOCK) {
        tally->locks++;
        tally->locked_since = slice.begin;
        tally->exclusive = call->exclusive;
    }
}

static void follow_epochs(rx_profiled *window, const rx_call *call, rx_slice slice)
{
    switch (call->action) {
    case RX_DO_FENCE:
        end_epoch(&window->access_since, "fence epoch", slice);
        window->access_since = call->assertions & MPI_MODE_NOSUCCEED ? 0 : slice.end;
        break;
    case RX_DO_START:
    case RX_DO_LOCK_ALL:
        window->access_since = slice.begin;
        break;
    case RX_DO_COMPLETE:
    case RX_DO_UNLOCK_ALL:
        end_epoch(&window->access_since,
                  call->action == RX_DO_COMPLETE ? "access epoch" : "lock_all", slice);
        break;
    case RX_DO_POST:
        window->exposure_since = slice.begin;
        break;
    case RX_DO_WAIT:
    case RX_DO_TEST:
        if (!call->flag || *call->flag)
            end_epoch(&window->exposure_since, "exposure epoch", slice);
        break;
    case RX_DO_LOCK:
    case RX_DO_UNLOCK:
        follow_lock(window, call, slice);
        break;
    default:
        break;
    }
}

/* Returns whether the peer has had operations since its last flush. */
static bool count_flush(rx_profiled *window, const rx_peer *peer)
{
    rx_tally_of_peer *tally = peer && peer->operations ? tally_of(window, peer->rank) : NULL;
    if (!tally || tally->operations_at_flush == peer->operations)
        return false;
    tally->operations_at_flush = peer->operations;
    tally->flushes++;
    return true;
}

/* Counts a call, and returns whether it gets a slice however short it was. */
static bool count(rx_profiled *window, const rx_call *call)
{
    bool any = false;
    switch (call->action) {
    case RX_DO_FLUSH:
        return count_flush(window, rx_peer_find(window->win, call->rank));
    case RX_DO_FLUSH_ALL:
        for (const rx_peer *peer = rx_newest_peer(window->win); peer; peer = peer->older)
            any |= count_flush(window, peer);
        return any;
    case RX_DO_FLUSH_LOCAL:
    case RX_DO_FLUSH_LOCAL_ALL:
    case RX_DO_SYNC:
    case RX_DO_TEST:
    case RX_DO_READ_COUNTER:
    case RX_DO_RESET_COUNTER:
    case RX_DO_AWAIT_COUNTER:
        return false;
    default:
        return !rx_call_moves_data(call);
    }
}

static void charge(rx_profiled *window, const rx_slice *slice)
{
    rx_tally_of_call *call = window->calls;
    while (call->name && call->name != slice->name)
        call++;
    if (call == window->calls + RX_MOST_CALL_NAMES)
        return;
    call->name = slice->name;
    call->nanoseconds += slice->end - slice->begin;
    call->count++;
    if (slice->rank != RX_ANY_RANK)
        tally_of(window, slice->rank)->spent += slice->end - slice->begin;
}

/* Adds a call that ends now and that no observer sees, such as MPI_Wait. */
static rx_slice add_call(rx_profiled *window, const char *name, uint64_t began, int rank)
{
    rx_slice slice = {name, began, rx_nanoseconds(), window->win->number, .rank = rank};
    charge(window, &slice);
    rx_timeline_add(&slice);
    return slice;
}

static void add_request_wait(const char *call, rx_request_facts request, uint64_t began)
{
    pthread_mutex_lock(&self.mutex);
    rx_profiled *window = self.windows;
    while (window && window->win->ompi_win != request.win)
        window = window->next;
    if (window && !current.window) {
        current.wait = add_call(window, call, began, request.target);
        current.wait.name = "waiting for ";
        current.wait.kind = RX_SLICE_WAIT;
        current.wait.awaited = RX_FOR_REQUEST;
        current.window = window;
        end_wait();
        current.window = NULL;
    }
    pthread_mutex_unlock(&self.mutex);
}

static int profile(const rx_call *call)
{
    rx_window *win = rx_window_of(call->ompi_win);
    rx_profiled *window = current.window = rx_module_of(win)->profiled;
    bool has_rank = rx_call_moves_data(call) || call->action == RX_DO_LOCK ||
                    call->action == RX_DO_UNLOCK || call->action == RX_DO_FLUSH ||
                    call->action == RX_DO_FLUSH_LOCAL;
    rx_slice slice = {.name = call->name,
                      .begin = rx_nanoseconds(),
                      .window = win->number,
                      .rank = has_rank ? call->rank : RX_ANY_RANK};
    int code = rx_pass_on(RX_PROFILER, call);
    if (!window)
        return code;
    slice.end = rx_nanoseconds();
    pthread_mutex_lock(&self.mutex);
    if (count(window, call) || slice.end - slice.begin >= LONG_CALL || current.wait.begin)
        rx_timeline_add(&slice);
    end_wait();
    charge(window, &slice);
    if (!code)
        follow_epochs(window, call, slice);
    pthread_mutex_unlock(&self.mutex);
    current.window = NULL;
    return code;
}

void rx_profile_begin(void)
{
    if (!rx_profile_is_on())
        return;
    self.began = rx_nanoseconds();
    rx_request_waits_watch(add_request_wait);
    rx_waiting.watcher = watch_wait;
    rx_waiting.timed = true;
}

void rx_profile_note_time(void)
{
    if (self.began)
        current.noted_time = rx_nanoseconds();
}

void rx_profile_install(rx_window *win, const char *call)
{
    rx_profiled *window = self.began ? calloc(1, sizeof *window) : NULL;
    if (!window)
        return;
    window->win = win;
    pthread_mutex_lock(&self.mutex);
    window->next = self.windows;
    self.windows = rx_module_of(win)->profiled = window;
    add_call(window, call, current.noted_time, RX_ANY_RANK);
    current.noted_time = 0;
    pthread_mutex_unlock(&self.mutex);
    rx_observe(win, RX_PROFILER, profile);
}

void rx_profile_close(rx_window *win)
{
    rx_profiled *window = rx_module_of(win)->profiled, **link = &self.windows;
    if (!window)
        return;
    pthread_mutex_lock(&self.mutex);
    while (*link != window)
        link = &(*link)->next;
    *link = window->next;
    if (rx_epochs_of(win)->access == RX_ACCESS_LOCK_ALL)
        end_epoch(&window->access_since, "lock_all",
                  (rx_slice){.end = rx_nanoseconds(), .window = win->number, .rank = RX_ANY_RANK});
    if (current.noted_time)
        add_call(window, "MPI_Win_free", current.noted_time, RX_ANY_RANK);
    current.noted_time = 0;
    rx_timeline_name_window(win);
    rx_summary_add(window);
    pthread_mutex_unlock(&self.mutex);
    rx_map_clear(&window->peers, free);
    free(window);
    rx_module_of(win)->profiled = NULL;
}

static uint64_t lost_slices;

static void write_trace(FILE *file)
{
    lost_slices = rx_timeline_write(file);
}

static void write_windows(FILE *file)
{
    rx_summary_write(file);
    if (lost_slices)
        (void)fprintf(file, "the trace of process %u lacks its last %" PRIu64 " slices\n",
                      rx_ompi_process(), lost_slices);
}

static rx_text text_of(void (*write)(FILE *file))
{
    rx_text text = {0};
    FILE *file = open_memstream(&text.bytes, &text.length);
    if (file) {
        write(file);
        (void)fclose(file);
    }
    return text;
}

void rx_profile_end(bool in_finalize)
{
    if (!self.began)
        return;
    rx_request_waits_watch(NULL);
    current.noted_time = 0;
    while (self.windows)
        rx_profile_close(self.windows->win);
    rx_cost_add(RX_TOTAL_RUN, rx_nanoseconds() - self.began, 1, "-");
    self.began = 0;
    rx_profile_texts texts = {.trace = text_of(write_trace), .costs = text_of(rx_costs_export)};
    texts.windows = text_of(write_windows);
    const char *name = rx_settings.profile;
    rx_profile_write(name, &texts, in_finalize && !strstr(name, "%r"));
    free(texts.trace.bytes);
    free(texts.costs.bytes);
    free(texts.windows.bytes);
}
