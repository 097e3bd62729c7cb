#include "observe/check/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#include "observe/check/finding.h"

static const char *const operations[RX_CODE_COUNT] = {
    [RX_NO_OP] = "MPI_NO_OP", [RX_REPLACE] = "MPI_REPLACE", [RX_CAS] = "a swap",
    [RX_SUM] = "MPI_SUM",     [RX_PROD] = "MPI_PROD",       [RX_MIN] = "MPI_MIN",
    [RX_MAX] = "MPI_MAX",     [RX_LAND] = "MPI_LAND",       [RX_LOR] = "MPI_LOR",
    [RX_LXOR] = "MPI_LXOR",   [RX_BAND] = "MPI_BAND",       [RX_BOR] = "MPI_BOR",
    [RX_BXOR] = "MPI_BXOR",   [RX_MINLOC] = "MPI_MINLOC",   [RX_MAXLOC] = "MPI_MAXLOC",
};

/* A write in an epoch of MPI_Win_start is complete at its target only when that calls
 * MPI_Win_wait. */
bool rx_seen_precedes(const rx_seen *first, const rx_seen *second)
{
    if (first->head.epoch_kind == RX_IN_PSCW && second->head.epoch_kind == RX_IN_PSCW &&
        first->head.epoch == second->head.epoch && rx_access_writes(&first->head))
        return false;
    return first->head.completed <= second->issued->times[first->process];
}

typedef struct {
    const rx_window *win;
    const rx_seen *first, *second;
    uint64_t low, high;
} pair;

static rx_site_text describe(const rx_seen *access)
{
    const rx_access_head *head = &access->head;
    rx_site_text site = rx_site_describe(head->site, head->origin), made;
    if (!rx_access_is_own(head) || head->way == RX_BY_INSTRUCTION)
        return site;
    (void)snprintf(made.text, sizeof made.text, "%s %.960s",
                   head->way == RX_BY_SNAPSHOT ? "a store before the"
                   : head->code == RX_STORE    ? "the result buffer of"
                                               : "the origin buffer of",
                   site.text);
    return made;
}

/* `how` and `remedy` are a clause and a sentence. */
static void report(const pair *met, rx_finding kind, const char *how, const char *remedy)
{
    uint64_t key = rx_finding_key(kind, 0, met->win, met->first->head.site, met->second->head.site);
    if (!key)
        return;
    char bytes[96];
    (void)snprintf(bytes, sizeof bytes,
                   met->win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? "addresses %#" PRIx64
                                                                " to %#" PRIx64
                                                              : "bytes %" PRIu64 " to %" PRIu64,
                   met->low, met->high - 1);
    rx_finding_report(key, kind, met->win, "%s and %s both touch %s of rank %d, %s. %s",
                      describe(met->first).text, describe(met->second).text, bytes, met->win->rank,
                      how, remedy);
}

static const char *remedy_for_conflict(const pair *met)
{
    const rx_access_head *own =
        rx_access_is_own(&met->first->head) ? &met->first->head : &met->second->head;
    if (rx_access_is_own(own) && own->way == RX_AS_BUFFER)
        return "Correct the displacement, or complete one and synchronise before the other begins.";
    if (rx_access_is_own(own) && own->way == RX_BY_INSTRUCTION)
        return "Touch the bytes only once the operation is complete and the two ranks have "
               "synchronised, or poll a flag with MPI_Win_sync or MPI_NO_OP.";
    if (met->first->head.epoch_kind != RX_IN_PASSIVE &&
        met->second->head.epoch_kind != RX_IN_PASSIVE)
        return "Put them in different epochs, or use accumulates for both.";
    if (met->first->process == met->second->process)
        return "Call MPI_Win_flush between them: a local flush does not complete a write.";
    return "Complete one by MPI_Win_flush or an unlock and then synchronise the two ranks, or use "
           "an "
           "exclusive lock, or accumulates for both.";
}

/* The accumulates of one origin keep their order. So they may differ in their operations, and in
 * their elements too if one only moves bytes. */
static void judge_accumulates(const pair *met, uint64_t shift)
{
    const rx_access_head *first = &met->first->head, *second = &met->second->head;
    bool is_one_origin = met->first->process == met->second->process;
    char how[96];
    if (is_one_origin && (rx_code_only_moves(first->code) || rx_code_only_moves(second->code)))
        return;
    if (first->type != second->type) {
        report(met, RX_FOUND_MIXED_TYPES, "as different basic types",
               "Use one type for both, or order them.");
    } else if (!rx_type_is_pair(first->type) && shift % rx_type_size[first->type]) {
        report(met, RX_FOUND_MIXED_TYPES, "as elements that are shifted against each other",
               "Correct the displacements, or order them.");
    } else if (!is_one_origin) {
        (void)snprintf(how, sizeof how, "by %s and by %s", operations[first->code],
                       operations[second->code]);
        report(met, RX_FOUND_MIXED_OPERATIONS, how,
               "rdmax keeps them atomic, but other libraries need not: use one operation, or order "
               "them.");
    }
}

static void judge_locks(const pair *met)
{
    const rx_access_head *first = &met->first->head, *second = &met->second->head;
    if ((!first->unchecked && !second->unchecked) || met->first->process == met->second->process ||
        (first->code == RX_SHARED_LOCK && second->code == RX_SHARED_LOCK))
        return;
    uint64_t key =
        rx_finding_key(RX_FOUND_ASSERTION, MPI_MODE_NOCHECK, met->win, first->site, second->site);
    if (key)
        rx_finding_report(key, RX_FOUND_ASSERTION, met->win,
                          "%s and %s can lock rank %d at once, though one is exclusive and %s "
                          "MPI_MODE_NOCHECK. Drop the assertion, or order the two epochs.",
                          describe(met->first).text, describe(met->second).text, met->win->rank,
                          first->unchecked && second->unchecked ? "both assert" : "one asserts");
}

uint64_t rx_access_phase(const rx_access_head *access, uint64_t low)
{
    bool has_phase = rx_access_is_atomic(access) && !rx_type_is_pair(access->type);
    return has_phase ? low % rx_type_size[access->type] : 0;
}

bool rx_kinds_may_race(const rx_access_head *one, uint64_t phase, const rx_access_head *other,
                       uint64_t other_phase)
{
    if (rx_access_is_lock(one) || rx_access_is_lock(other))
        return rx_access_is_lock(one) && rx_access_is_lock(other);
    if ((rx_access_is_own(one) && rx_access_is_own(other)) ||
        (!rx_access_writes(one) && !rx_access_writes(other)))
        return false;
    if (!rx_access_is_atomic(one) || !rx_access_is_atomic(other) || one->type != other->type ||
        phase != other_phase)
        return true;
    bool reads = one->code == RX_NO_OP || other->code == RX_NO_OP;
    return one->code != other->code && (!reads || (one->same_op && other->same_op));
}

void rx_judge(const rx_window *win, rx_seen_block first, rx_seen_block second)
{
    /* Either may have come first, and the report should not depend on that. */
    bool turned = first.access->head.origin > second.access->head.origin;
    pair met = {win, turned ? second.access : first.access, turned ? first.access : second.access,
                rx_max(first.low, second.low), rx_min(first.high, second.high)};
    const rx_access_head *one = &met.first->head, *other = &met.second->head;
    if (met.first == met.second || rx_seen_precedes(met.first, met.second) ||
        rx_seen_precedes(met.second, met.first))
        return;
    if (rx_access_is_lock(one))
        judge_locks(&met);
    else if (!rx_access_is_atomic(one) || !rx_access_is_atomic(other))
        report(&met, RX_FOUND_CONFLICT, "and nothing orders them", remedy_for_conflict(&met));
    else
        judge_accumulates(&met, met.low - rx_min(first.low, second.low));
}
