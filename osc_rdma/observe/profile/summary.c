#include "observe/profile/summary.h"

#include <inttypes.h>

#include "host/job.h"
#include "observe/profile/costs.h"
#include "observe/usage.h"
#include "setup/module.h"

enum {
    FEWEST_TO_MATTER = 100,
    SMALL_BYTES = 1024,
    LEAST_WAIT = 1000,
    MOST_PARAGRAPHS = 4
};

/* The paragraphs of the windows that have cost most, in that order. */
static struct {
    uint64_t spent;
    char *text;
} paragraphs[MOST_PARAGRAPHS];
static uint64_t window_count;

static const rx_tally_of_peer *tally_of(const rx_profiled *window, int rank)
{
    static const rx_tally_of_peer nothing;
    const rx_tally_of_peer *found = rx_map_get(window->peers, (uint32_t)rank);
    return found ? found : &nothing;
}

static void write_waits(FILE *file, const rx_profiled *window, int rank)
{
    for (int what = 0; what < RX_AWAITED_COUNT; what++) {
        rx_waiter waiter = rx_waiter_for(window->win, rank, (rx_awaited)what);
        uint64_t waited = tally_of(window, rank)->waited[what];
        if (waited >= LEAST_WAIT)
            (void)fprintf(file, "  waited %.6f s for %s\n", (double)waited / 1e9,
                          rx_waiter_describe(&waiter).text);
    }
}

static void write_use(FILE *file, const rx_peer *peer, const rx_tally_of_peer *tally)
{
    uint64_t round_trips = 0;
    for (int route = 0; route < RX_ROUTE_COUNT; route++)
        round_trips += rx_usage_of_peer(peer, (rx_route_kind)route, RX_ROUND_TRIPS);
    if (peer->operations || tally->locks)
        (void)fprintf(file,
                      "  to rank %d by %s: operations %" PRIu64 ", bytes %" PRIu64
                      ", flushes %" PRIu64 ", locks %" PRIu64 ", round trips %" PRIu64 "\n",
                      peer->rank, rx_link_of(peer)->route->name, (uint64_t)peer->operations,
                      (uint64_t)peer->bytes, tally->flushes, tally->locks, round_trips);
}

/* Each piece of advice is charged with the time in the calls that it could shorten. */
static void advise_on_peer(const char *label, const rx_peer *peer, const rx_tally_of_peer *tally)
{
    uint64_t operations = peer->operations;
    if (!peer->mapped && tally->flushes >= FEWEST_TO_MATTER && operations < 2 * tally->flushes &&
        peer->bytes < SMALL_BYTES * operations)
        rx_cost_add(RX_COST_OF_HABIT, tally->spent, 1,
                    "%s: a flush follows nearly every small operation. Issue several before each "
                    "flush, and they travel together.",
                    label);
    if (tally->locks >= FEWEST_TO_MATTER && operations < 2 * tally->locks &&
        rx_link_of(peer)->sync->asynchronous)
        rx_cost_add(RX_COST_OF_HABIT, tally->spent, 1,
                    "%s: each short lock costs a round trip of its own. Use one MPI_Win_lock_all "
                    "with flushes, MPI_MODE_NOCHECK, or rdmax_lazy_locks.",
                    label);
    if (tally->long_nanoseconds && rx_link_of(peer)->route->needs_target &&
        !rx_permits(rx_permit_of(peer)) && !peer->win->thread_drives_ompi)
        rx_cost_add(RX_COST_OF_HABIT, tally->long_nanoseconds, 1,
                    "%s: rank %d answered late, most likely because it was outside MPI. \"--mca "
                    "osc_rdmax_progress_thread true -x OMPI_MPI_THREAD_LEVEL=3\" lets it answer "
                    "meanwhile.",
                    label, peer->rank);
}

static void advise_on_memory(const char *label, const rx_window *win, uint64_t nanoseconds)
{
    if (win->flavor == MPI_WIN_FLAVOR_CREATE && rx_plan_of(win)->obstacles & 1U << RX_USERS_MEMORY)
        rx_cost_add(
            RX_COST_OF_HABIT, nanoseconds, 1,
            "%s: operations within the node would be plain loads and stores if its memory "
            "came from MPI_Alloc_mem on all its ranks, with the info key mpool_hints set to "
            "mpool=rdmax or with \"--mca osc_rdmax_share_alloc_mem true\".",
            label);
    else if (rx_plan_of(win)->obstacles & 1U << RX_NO_ROOM)
        rx_cost_add(RX_COST_OF_HABIT, nanoseconds, 1,
                    "%s: it is not mapped for want of room. The remark at its creation names the "
                    "limit.",
                    label);
}

/* Adds a window's costs, and gives the time in all its calls. */
static uint64_t add_costs(const rx_profiled *window, const char *label)
{
    uint64_t spent = 0;
    for (const rx_tally_of_call *call = window->calls; call->name; call++) {
        rx_cost_add(RX_COST_OF_CALLS, call->nanoseconds, call->count, "%s on %s", call->name,
                    label);
        spent += call->nanoseconds;
    }
    rx_cost_add(RX_TOTAL_WINDOWS, 0, window->win->rank == 0, "-");
    for (const rx_peer *peer = rx_newest_peer(window->win); peer; peer = peer->older) {
        const rx_tally_of_peer *tally = tally_of(window, peer->rank);
        rx_cost_add(RX_TOTAL_OPERATIONS, 0, peer->operations, "-");
        rx_cost_add(RX_TOTAL_BYTES, 0, peer->bytes, "-");
        advise_on_peer(label, peer, tally);
        if (peer->state && !peer->mapped && peer->operations)
            advise_on_memory(label, window->win, tally->spent);
    }
    return spent;
}

static char *make_paragraph(const rx_profiled *window, const char *title, uint64_t spent)
{
    rx_window *win = window->win;
    char *text = NULL;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    if (!file)
        return NULL;
    (void)fprintf(file, "%s of process %u, as rank %d of %d: %.6f s\n", title, rx_ompi_process(),
                  win->rank, win->size, (double)spent / 1e9);
    for (int rank = 0; rank < win->size; rank++) {
        const rx_peer *peer = rx_peer_find(win, rank);
        if (peer)
            write_use(file, peer, tally_of(window, rank));
    }
    for (int rank = RX_ANY_RANK; rank < win->size; rank++)
        write_waits(file, window, rank);
    (void)fclose(file);
    return text;
}

void rx_summary_add(const rx_profiled *window)
{
    char title[RX_TITLE_BYTES], label[RX_TITLE_BYTES];
    rx_window_title(window->win, title);
    for (char *at = title; *at; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    /* The label leaves out the window's number, so that the windows which a loop makes add up. */
    const char *name = strstr(title, " \"");
    (void)snprintf(label, sizeof label, "%.*s%s", (int)strcspn(title, "0123456789") - 1, title,
                   name ? name : "");
    uint64_t spent = add_costs(window, label);

    size_t place = MOST_PARAGRAPHS - 1;
    window_count++;
    if (paragraphs[place].text && paragraphs[place].spent >= spent)
        return;
    free(paragraphs[place].text);
    for (; place && (!paragraphs[place - 1].text || paragraphs[place - 1].spent < spent); place--)
        paragraphs[place] = paragraphs[place - 1];
    paragraphs[place].spent = spent;
    paragraphs[place].text = make_paragraph(window, title, spent);
}

void rx_summary_write(FILE *file)
{
    for (size_t i = 0; i < MOST_PARAGRAPHS; i++) {
        (void)fputs(paragraphs[i].text ? paragraphs[i].text : "", file);
        free(paragraphs[i].text);
        paragraphs[i].text = NULL;
    }
    if (window_count > MOST_PARAGRAPHS)
        (void)fprintf(file, "process %u had %" PRIu64 " more windows\n", rx_ompi_process(),
                      window_count - MOST_PARAGRAPHS);
    window_count = 0;
}
