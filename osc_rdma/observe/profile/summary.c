#include "observe/profile/summary.h"

#include <inttypes.h>

#include <opal/class/opal_hash_table.h>

#include "host/host.h"
#include "observe/usage.h"
#include "setup/module.h"

enum {
    FEWEST_TO_MATTER = 100,
    SMALL_BYTES = 1024,
    LEAST_WAIT = 1000
};

static const rx_tally_of_peer *tally_of(const rx_profiled *window, int rank)
{
    static const rx_tally_of_peer nothing;
    void *found;
    bool has = !opal_hash_table_get_value_uint32(window->peers, (uint32_t)rank, &found);
    return has ? found : &nothing;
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

static void advise_on_peer(FILE *file, const rx_peer *peer, const rx_tally_of_peer *tally)
{
    uint64_t operations = peer->operations;
    if (!peer->mapped && tally->flushes >= FEWEST_TO_MATTER && operations < 2 * tally->flushes &&
        peer->bytes < SMALL_BYTES * operations)
        (void)fprintf(file,
                      "  advice: a flush follows nearly every small operation to rank %d. Issue "
                      "several before each flush, and they travel together.\n",
                      peer->rank);
    if (tally->locks >= FEWEST_TO_MATTER && operations < 2 * tally->locks &&
        rx_link_of(peer)->sync->asynchronous)
        (void)fprintf(file,
                      "  advice: each short lock of rank %d costs a round trip of its own. Use one "
                      "MPI_Win_lock_all with flushes, MPI_MODE_NOCHECK, or rdmax_lazy_locks.\n",
                      peer->rank);
    if (tally->long_waits && rx_link_of(peer)->route->needs_target &&
        !rx_permits(rx_permit_of(peer)) && !peer->win->has_host_thread)
        (void)fprintf(file,
                      "  advice: rank %d answered late %" PRIu64
                      " times, %.6f s in all, most likely "
                      "because it was outside MPI. \"--mca osc_rdmax_progress_thread true -x "
                      "OMPI_MPI_THREAD_LEVEL=3\" lets it answer meanwhile.\n",
                      peer->rank, tally->long_waits, (double)tally->long_nanoseconds / 1e9);
}

static void advise_on_memory(FILE *file, const rx_window *win, uint64_t unmapped)
{
    if (unmapped && win->flavor == MPI_WIN_FLAVOR_CREATE &&
        rx_plan_of(win)->obstacles & 1U << RX_USERS_MEMORY)
        (void)fprintf(file,
                      "  advice: %" PRIu64 " operations within the node would be plain loads and "
                      "stores if the window's memory came from MPI_Alloc_mem on all its ranks, "
                      "with the info key mpool_hints set to mpool=rdmax or with \"--mca "
                      "osc_rdmax_share_alloc_mem true\".\n",
                      unmapped);
    else if (unmapped && rx_plan_of(win)->obstacles & 1U << RX_NO_ROOM)
        (void)fputs("  advice: the window is not mapped for want of room. The remark at its "
                    "creation names the limit.\n",
                    file);
}

void rx_summary_write(FILE *file, const rx_profiled *window)
{
    rx_window *win = window->win;
    char title[RX_TITLE_BYTES];
    rx_window_title(win, title);
    for (char *at = title; *at; at++)
        *at = (char)((unsigned char)*at < ' ' ? ' ' : *at);
    (void)fprintf(file, "%s of process %u, as rank %d of %d\n", title, rx_host_process(), win->rank,
                  win->size);
    uint64_t unmapped = 0;
    for (int rank = 0; rank < win->size; rank++) {
        const rx_peer *peer = rx_peer_find(win, rank);
        if (peer)
            write_use(file, peer, tally_of(window, rank));
        unmapped += peer && peer->state && !peer->mapped ? peer->operations : 0;
    }
    for (int rank = RX_ANY_RANK; rank < win->size; rank++)
        write_waits(file, window, rank);
    advise_on_memory(file, win, unmapped);
    for (const rx_peer *peer = rx_newest_peer(win); peer; peer = peer->older)
        advise_on_peer(file, peer, tally_of(window, peer->rank));
}
