#include "observe/check/shadow.h"

#include "core/tables/intervals.h"
#include "observe/check/finding.h"
#include "observe/check/verdict.h"
#include "window/table.h"

enum {
    NO_PUT_EPOCHS = 16,
    OWN_ROUNDS = 7 /* a prime, since a round takes several ticks of the clock */
};

/* Most pairs of accesses cannot race, such as two reads or two sums. So each kind has a set of its
 * own, and a block is compared only with those that matter. */
typedef struct kind {
    struct kind *next;
    rx_access_head sample;
    uint64_t phase;
    rx_interval *blocks;
} kind;

typedef struct {
    kind *kinds;
    struct {
        uint64_t epoch;
        rx_site site;
    } no_put[2][NO_PUT_EPOCHS]; /* by whether it is a post's, and by its number */
} shadow;

/* An access and its blocks. A block that has left its set has no owner. */
typedef struct remembered {
    rx_seen seen;
    struct remembered *older, *newer;
    shadow *home;
    size_t count, left;
    rx_interval blocks[];
} remembered;

static rx_map *shadows; /* by window id */
static remembered *oldest, *newest;
static size_t used;
static rx_written last_write;

static shadow *shadow_of(uint32_t id)
{
    shadow *self = rx_map_get(shadows, id);
    if (!self)
        rx_map_set(&shadows, id, self = rx_check_allocate(sizeof *self));
    return self;
}

/* Accesses may share a clock snapshot, and each is charged with a whole one. */
static size_t bytes_for(size_t blocks)
{
    return sizeof(remembered) + rx_clock_snapshot_bytes() + blocks * sizeof(rx_interval);
}

static rx_interval **set_of(const remembered *access, const rx_interval *block)
{
    const rx_access_head *head = &access->seen.head;
    uint64_t phase = rx_access_phase(head, block->low);
    kind **link = &access->home->kinds;
    while (*link && ((*link)->sample.code != head->code || (*link)->sample.type != head->type ||
                     (*link)->sample.same_op != head->same_op || (*link)->phase != phase))
        link = &(*link)->next;
    if (!*link) {
        *link = rx_check_allocate(sizeof **link);
        **link = (kind){.sample = *head, .phase = phase};
    }
    return &(*link)->blocks;
}

static void forget(remembered *access)
{
    for (size_t i = 0; access->left && i < access->count; i++) {
        if (access->blocks[i].owner)
            rx_intervals_remove(set_of(access, &access->blocks[i]), &access->blocks[i]);
    }
    *(access->older ? &access->older->newer : &oldest) = access->newer;
    *(access->newer ? &access->newer->older : &newest) = access->older;
    used -= bytes_for(access->count);
    rx_clock_snapshot_release(access->seen.issued);
    free(access);
}

/* Called for a block that has left its set. An access is forgotten with its last block. */
static void retire(rx_interval *block, const remembered *current)
{
    RX_ASSERT(block->owner && ((remembered *)block->owner)->left);
    remembered *access = block->owner;
    block->owner = NULL;
    if (!--access->left && access != current)
        forget(access);
}

/* Judges a new block against those that it meets. One that a later put covers is dropped, since
 * whatever races with it races with that put too, or came before. */
static void compare(const rx_window *win, rx_interval **set, remembered *access,
                    const rx_interval *block)
{
    rx_interval *old = rx_intervals_meeting(*set, block->low, block->high);
    for (rx_interval *next; old; old = next) {
        const rx_seen *before = &((remembered *)old->owner)->seen;
        next = old->next_found;
        rx_judge(win, (rx_seen_block){before, old->low, old->high},
                 (rx_seen_block){&access->seen, block->low, block->high});
        if (access->seen.head.code == RX_PUT && block->low <= old->low &&
            old->high <= block->high && rx_seen_precedes(before, &access->seen)) {
            rx_intervals_remove(set, old);
            retire(old, access);
        }
    }
}

/* A block replaces an earlier one of the same range, call and origin. This process enters its own
 * accesses before the others' reports come, so several rounds of those are kept. */
static void add_block(const rx_window *win, remembered *access, uint64_t low, uint64_t bytes)
{
    const rx_access_head *head = &access->seen.head;
    rx_interval *block = &access->blocks[access->count++];
    uint64_t round = rx_access_is_own(head) ? head->completed % OWN_ROUNDS : 0;
    uint64_t traits[] = {(uint64_t)head->origin, head->code, head->type, head->unchecked, round};
    *block = (rx_interval){.low = low,
                           .high = low + bytes,
                           .tag = rx_hash(head->site, traits, sizeof traits),
                           .owner = access};
    for (kind *each = access->home->kinds; each; each = each->next) {
        if (rx_kinds_may_race(head, rx_access_phase(head, low), &each->sample, each->phase))
            compare(win, &each->blocks, access, block);
    }
    if (rx_access_writes(head) && !rx_access_is_own(head))
        last_write = (rx_written){win, block->low, block->high};
    access->left++;
    rx_interval *replaced = rx_intervals_add(set_of(access, block), block);
    if (replaced)
        retire(replaced, access);
}

static void check_no_put(const rx_window *win, const shadow *self, const rx_access_head *head)
{
    size_t place = head->epoch % NO_PUT_EPOCHS;
    bool by_post = head->epoch_kind == RX_IN_PSCW;
    if (head->epoch_kind == RX_IN_PASSIVE || !rx_access_writes(head) || head->code == RX_STORE ||
        self->no_put[by_post][place].epoch != head->epoch)
        return;
    rx_site site = self->no_put[by_post][place].site;
    uint64_t key = rx_finding_key(RX_FOUND_ASSERTION, MPI_MODE_NOPUT, win, site, head->site);
    if (key)
        rx_finding_report(key, RX_FOUND_ASSERTION, win,
                          "%s asserts MPI_MODE_NOPUT, and %s writes to it in that epoch. Drop the "
                          "assertion.",
                          rx_site_describe(site, win->rank).text,
                          rx_site_describe(head->site, head->origin).text);
}

/* Makes room for as many of an access's blocks as fit. */
static size_t make_room(const rx_vector *vectors, size_t count)
{
    size_t blocks = 0, most = rx_max(rx_check_share() / 2 / sizeof(rx_interval), 1);
    for (size_t i = 0; i < count; i++)
        blocks += vectors[i].count;
    if (blocks > most)
        rx_check_forgets();
    blocks = rx_min(blocks, most);
    while (oldest && used + bytes_for(blocks) > rx_check_share()) {
        rx_check_forgets();
        forget(oldest);
    }
    used += bytes_for(blocks);
    return blocks;
}

void rx_shadow_add(int process, const rx_access_head *head, rx_clock_snapshot *issued,
                   const rx_vector *vectors, size_t count)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    rx_window *win = rx_windows_acquire(head->window);
    if (!win)
        return;
    size_t blocks = make_room(vectors, count);
    remembered *access = rx_check_allocate(sizeof *access + blocks * sizeof(rx_interval));
    *access = (remembered){{*head, process, issued}, newest, NULL, shadow_of(win->id), 0, 0};
    issued->holders++;
    *(newest ? &newest->newer : &oldest) = access;
    newest = access;
    check_no_put(win, access->home, head);
    for (const rx_vector *vector = vectors; vector < vectors + count; vector++) {
        for (uint64_t i = 0; i < vector->count && access->count < blocks; i++)
            add_block(win, access, vector->start + i * (uint64_t)vector->stride, vector->block);
    }
    rx_windows_release(win);
}

rx_written rx_shadow_take_last_write(void)
{
    rx_written taken = last_write;
    last_write = (rx_written){0};
    return taken;
}

void rx_shadow_expect_no_put(const rx_window *win, rx_epoch_kind epoch_kind, uint64_t epoch,
                             rx_site site)
{
    shadow *self = shadow_of(win->id);
    self->no_put[epoch_kind == RX_IN_PSCW][epoch % NO_PUT_EPOCHS].epoch = epoch;
    self->no_put[epoch_kind == RX_IN_PSCW][epoch % NO_PUT_EPOCHS].site = site;
}

static void delete_shadow(void *value)
{
    shadow *self = value;
    for (kind *each = self->kinds; each; each = each->next) {
        while (each->blocks)
            forget(each->blocks->owner);
    }
    for (kind *next; self->kinds; self->kinds = next) {
        next = self->kinds->next;
        free(self->kinds);
    }
    free(self);
}

void rx_shadow_forget(const rx_window *win)
{
    shadow *self = rx_map_get(shadows, win->id);
    if (self)
        delete_shadow(self);
    rx_map_set(&shadows, win->id, NULL);
    if (last_write.win == win)
        last_write = (rx_written){0};
}

void rx_shadows_forget(void)
{
    while (oldest)
        forget(oldest);
    rx_map_clear(&shadows, delete_shadow);
}
