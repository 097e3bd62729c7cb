#include "observe/check/active.h"

#include <inttypes.h>

#include "observe/check/finding.h"
#include "observe/check/notes.h"
#include "observe/check/own.h"
#include "observe/check/pending_op.h"
#include "observe/check/shadow.h"
#include "observe/check/stores.h"
#include "window/wait.h"

/* The flags that ranks exchange at the start of a fence: the assertions that some rank has made,
 * those that some rank has not, and whether any operation has reached a target since the last
 * fence. */
enum {
    LACKING = 16,
    ASSERTIONS = (1 << LACKING) - 1
};
#define NOT_ALL_HELD (UINT64_C(1) << 2 * LACKING)

static void check_agreement(const rx_checked *window, const rx_call *call, rx_site site,
                            uint64_t flags, unsigned assertion, const char *name)
{
    if (call->assertions & assertion && flags >> LACKING & assertion)
        rx_finding_of_call(RX_FOUND_ASSERTION, assertion << LACKING, window->win, site,
                           "asserts %s, and some other rank does not. Give it on all ranks or on "
                           "none.",
                           name);
}

static void check_fence_assertions(const rx_checked *window, const rx_call *call, rx_site site,
                                   uint64_t flags, rx_stores stores)
{
    if (call->assertions & MPI_MODE_NOPRECEDE && window->pending)
        rx_finding_of_call(RX_FOUND_ASSERTION, MPI_MODE_NOPRECEDE, window->win, site,
                           "asserts MPI_MODE_NOPRECEDE, and completes %" PRIu64
                           " of that rank's operations. Drop the assertion.",
                           window->pending);
    if (call->assertions & MPI_MODE_NOSTORE && stores.count && !(flags & NOT_ALL_HELD))
        rx_finding_of_call(RX_FOUND_ASSERTION, MPI_MODE_NOSTORE, window->win, site,
                           "asserts MPI_MODE_NOSTORE, and byte %" PRIu64
                           " has been stored to since "
                           "the last fence. Drop the assertion.",
                           stores.vectors->start);
    check_agreement(window, call, site, flags, MPI_MODE_NOPRECEDE, "MPI_MODE_NOPRECEDE");
    check_agreement(window, call, site, flags, MPI_MODE_NOSUCCEED, "MPI_MODE_NOSUCCEED");
}

/* The ranks meet before their operations leave, and again once those are complete. */
int rx_check_fence(rx_checked *window, const rx_call *call)
{
    rx_check_enter();
    rx_site site = rx_site_here(call->name);
    rx_stores stores = rx_stores_find(window);
    uint64_t flags = (uint64_t)call->assertions |
                     (uint64_t)(~call->assertions & ASSERTIONS) << LACKING |
                     (window->all_held ? 0 : NOT_ALL_HELD);
    rx_check_leave();
    flags = rx_notes_meet(window, flags);

    rx_check_enter();
    check_fence_assertions(window, call, site, flags, stores);
    rx_stores_enter(window, stores, site, !(flags & NOT_ALL_HELD));
    if (call->assertions & MPI_MODE_NOPUT)
        rx_shadow_expect_no_put(window->win, RX_IN_FENCE, window->fences + 1, site);
    rx_check_leave();
    int code = rx_pending_ops_complete(window, rx_all_ranks(window), RX_REMOTE, call);
    rx_notes_meet(window, 0);

    rx_check_enter();
    window->fences++;
    window->all_held = true;
    window->closing_fence = call->assertions & MPI_MODE_NOSUCCEED ? site : 0;
    rx_stores_watch(window, rx_checked_windows);
    rx_check_leave();
    return code;
}

void rx_check_leave_fence(rx_checked *window)
{
    rx_check_enter();
    bool is_due = rx_epochs_of(window->win)->access == RX_ACCESS_FENCE && window->pending;
    window->closing_fence = 0;
    rx_stores_forget(window);
    rx_check_leave();
    if (is_due)
        rx_pending_ops_complete(window, rx_all_ranks(window), RX_REMOTE, NULL);
}

static void tell(const rx_checked *window, const rx_group *ranks, rx_note_kind kind, rx_note note)
{
    for (int i = 0; i < ranks->count; i++)
        rx_note_send(window, ranks->peers[i]->rank, kind, note);
}

/* The checker's notes stand in for the window's posts, so that a start and a post whose assertions
 * differ do not hang. */
static int open_unchecked(const rx_call *call)
{
    rx_call unchecked = *call;
    unchecked.assertions |= MPI_MODE_NOCHECK;
    return rx_pass_on(RX_CHECKER, &unchecked);
}

int rx_check_post(rx_checked *window, const rx_call *call)
{
    int code = open_unchecked(call);
    if (code)
        return code;
    rx_check_enter();
    rx_stores_forget(window);
    window->opening_call = rx_site_here(call->name);
    rx_note note = {(uint64_t)call->assertions, ++window->posts, window->opening_call,
                    rx_clock_tick()};
    if (call->assertions & MPI_MODE_NOPUT)
        rx_shadow_expect_no_put(window->win, RX_IN_PSCW, note.count, note.site);
    rx_check_leave();
    tell(window, &rx_epochs_of(window->win)->origins, RX_NOTE_POST, note);
    return code;
}

static void check_pair(const rx_checked *window, const rx_call *call, int rank, rx_note post,
                       bool was_known)
{
    bool own = call->assertions & MPI_MODE_NOCHECK, its = post.flags & MPI_MODE_NOCHECK;
    if (!post.site || (own == its && (!own || was_known)))
        return;
    uint64_t key = rx_finding_key(RX_FOUND_ASSERTION, MPI_MODE_NOCHECK, window->win,
                                  window->opening_call, post.site);
    if (key)
        rx_finding_report(key, RX_FOUND_ASSERTION, window->win, "%s and %s: %s",
                          rx_site_describe(window->opening_call, window->win->rank).text,
                          rx_site_describe(post.site, rank).text,
                          own != its ? "only one asserts MPI_MODE_NOCHECK. Give it to both or to "
                                       "neither."
                                     : "both assert MPI_MODE_NOCHECK, and nothing puts the post "
                                       "first. Drop the assertion, or synchronise the two ranks.");
}

int rx_check_start(rx_checked *window, const rx_call *call)
{
    rx_check_leave_fence(window);
    int code = open_unchecked(call);
    if (code)
        return code;
    const rx_group *targets = &rx_epochs_of(window->win)->targets;
    rx_calling(call->name);
    rx_clock_settle();
    for (int i = 0; i < targets->count; i++) {
        int rank = targets->peers[i]->rank;
        bool was_known;
        rx_note post = rx_note_take(window, rank, RX_NOTE_POST, &was_known);
        rx_check_enter();
        window->targets[rank].post = post.count;
        window->opening_call = rx_site_here(call->name);
        check_pair(window, call, rank, post, was_known);
        rx_check_leave();
    }
    return code;
}

int rx_check_complete(rx_checked *window, const rx_call *call)
{
    if (!rx_epochs_of(window->win)->started)
        return rx_pass_on(RX_CHECKER, call);
    int code = rx_pending_ops_complete(window, rx_all_ranks(window), RX_REMOTE, call);
    tell(window, &rx_epochs_of(window->win)->targets, RX_NOTE_COMPLETE, (rx_note){0});
    return code;
}

int rx_check_wait(rx_checked *window, const rx_call *call)
{
    int code = rx_pass_on(RX_CHECKER, call);
    const rx_group *origins = &rx_epochs_of(window->win)->origins;
    bool was_known;
    for (int i = 0; !code && (!call->flag || *call->flag) && i < origins->count; i++)
        rx_note_take(window, origins->peers[i]->rank, RX_NOTE_COMPLETE, &was_known);
    return code;
}
