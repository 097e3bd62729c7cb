#include "host/kept_layouts.h"

#include <pthread.h>
#include <stdlib.h>

#include <ompi/attribute/attribute.h>

#include "core/data/compiled.h"
#include "core/part.h"
#include "core/threads/biased.h"
#include "core/threads/mutex.h"

enum {
    KEPT_COUNTS = 4,
    SLOT_BITS = 8,
    /* A type gets our attribute once its uses have cost as much as that does. The unit is the
     * reading of one entry of a type's description. */
    COST_OF_AN_ATTRIBUTE = 32,
    LEAST_COST_OF_A_USE = 4,
    /* Open MPI tells us nothing when a type without our attribute is freed, and the next tends to
     * get its address. So each attribute that has not served this many calls doubles the cost that
     * the slot's next type must reach. */
    WORTHWHILE_USES = 4,
    LONGEST_DELAY = 127
};

/* The attribute's value. It is reused and not freed, so any thread may look at its `type`. */
typedef struct note {
    ompi_datatype_t *_Atomic type; /* NULL while it is spare */
    struct {
        int64_t count;
        rx_compiled *_Atomic layout; /* set once, after the count */
    } kept[KEPT_COUNTS];
    rx_word last_count, uses;
    struct note *older, *next_spare;
} note;

/* A slot serves the types whose addresses hash to it. Its fields are only hints, which racing
 * threads may get wrong. */
typedef struct {
    note *_Atomic recent;
    rx_word candidate, spent, delay;
} slot;

static slot slots[1 << SLOT_BITS];

static struct {
    pthread_mutex_t adding; /* held over Open MPI's calls, which the other mutex is not */
    _Atomic int key;
    rx_mutex mutex;
    note *newest, *spare;
} notes = {.adding = PTHREAD_MUTEX_INITIALIZER, .key = MPI_KEYVAL_INVALID};

static slot *slot_of(const ompi_datatype_t *type)
{
    return &slots[rx_address(type) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

static void set_hint(rx_word *hint, uint64_t value)
{
    atomic_store_explicit(hint, value, memory_order_relaxed);
}

static note *take_note(void)
{
    rx_mutex_enter(&notes.mutex);
    note *self = notes.spare;
    if (self) {
        notes.spare = self->next_spare;
    } else if ((self = calloc(1, sizeof *self))) {
        self->older = notes.newest;
        notes.newest = self;
    }
    rx_mutex_leave(&notes.mutex);
    return self;
}

static void give_back(note *self)
{
    self->type = NULL;
    for (int i = 0; i < KEPT_COUNTS; i++)
        rx_compiled_drop(atomic_exchange(&self->kept[i].layout, NULL));
    rx_mutex_enter(&notes.mutex);
    self->next_spare = notes.spare;
    notes.spare = self;
    rx_mutex_leave(&notes.mutex);
}

static int on_type_freed(ompi_datatype_t *type, int key, void *value, void *unused)
{
    (void)key;
    (void)unused;
    RX_EXCLUDE_THREAD();
    note *self = value;
    rx_word *delay = &slot_of(type)->delay;
    set_hint(delay, self->uses < WORTHWHILE_USES ? rx_min(2 * *delay + 1, LONGEST_DELAY) : 0);
    give_back(self);
    return MPI_SUCCESS;
}

static note *find_note(const ompi_datatype_t *type)
{
    void *value;
    int found = 0, key = notes.key;
    if (key != MPI_KEYVAL_INVALID && type->d_keyhash)
        ompi_attr_get_c(type->d_keyhash, key, &value, &found);
    return found ? value : NULL;
}

/* Makes the attribute's key on first use. The cast is for Open MPI 4.1, which passes the copying
 * function one more argument than it takes. */
static bool has_key(void)
{
    ompi_attribute_fn_ptr_union_t copy, delete = {.attr_datatype_delete_fn = on_type_freed};
    copy.attr_datatype_copy_fn =
        (__typeof__(copy.attr_datatype_copy_fn))(void (*)(void))MPI_TYPE_NULL_COPY_FN;
    int key;
    if (notes.key == MPI_KEYVAL_INVALID &&
        !ompi_attr_create_keyval(TYPE_ATTR, copy, delete, &key, NULL, 0, NULL))
        notes.key = key;
    return notes.key != MPI_KEYVAL_INVALID;
}

/* The mutex keeps two threads from both setting the attribute, which would delete the first note
 * while it is in use. */
static note *add_note(ompi_datatype_t *type)
{
    pthread_mutex_lock(&notes.adding);
    note *self = has_key() && !find_note(type) ? take_note() : NULL;
    if (self) {
        self->last_count = self->uses = 0;
        self->type = type;
    }
    if (self && ompi_attr_set_c(TYPE_ATTR, type, &type->d_keyhash, notes.key, self, false)) {
        give_back(self);
        self = NULL;
    }
    pthread_mutex_unlock(&notes.adding);
    return self;
}

/* Adds up what a type's uses have cost. A slot counts for one type at a time, and changes to
 * another only by chance, so that types which share it all get their turn. */
static bool deserves_note(slot *hints, const ompi_datatype_t *type, uint64_t cost)
{
    static rx_word misses;
    uint64_t needed = COST_OF_AN_ATTRIBUTE * (1 + hints->delay);
    if (cost >= needed)
        return true;
    if (hints->candidate != rx_address(type)) {
        if (hints->candidate && rx_mix(rx_tally(&misses, 1)) & 1)
            return false;
        set_hint(&hints->candidate, rx_address(type));
        set_hint(&hints->spent, 0);
    }
    if (rx_tally(&hints->spent, cost) <= needed)
        return false;
    set_hint(&hints->candidate, 0);
    return true;
}

static note *note_for(ompi_datatype_t *type, size_t entries)
{
    slot *hints = slot_of(type);
    note *self = hints->recent;
    if (RX_LIKELY(self && self->type == type))
        return self;
    self = find_note(type);
    if (!self && deserves_note(hints, type, rx_max(entries, LEAST_COST_OF_A_USE)))
        self = add_note(type);
    if (self)
        atomic_store_explicit(&hints->recent, self, memory_order_release);
    return self;
}

/* Compiles a layout, and keeps it in the note unless another thread has taken the place. */
RX_NOINLINE static const rx_layout *keep(note *self, int place, int64_t count,
                                         rx_layout_maker *make)
{
    RX_ASSERT(place < KEPT_COUNTS && self->type);
    rx_layout layout;
    rx_compiled *made = make(self->type, count, &layout) ? NULL : rx_compile(&layout);
    rx_mutex_enter(&notes.mutex);
    bool kept = made && !self->kept[place].layout;
    if (kept) {
        self->kept[place].count = count;
        self->kept[place].layout = made;
    }
    rx_mutex_leave(&notes.mutex);
    if (!kept)
        rx_compiled_drop(made);
    return kept ? &made->layout : NULL;
}

const rx_layout *rx_kept_layout(ompi_datatype_t *type, int64_t count, size_t entries,
                                rx_layout_maker *make)
{
    note *self = note_for(type, entries);
    if (!self)
        return NULL;
    if (self->uses < WORTHWHILE_USES)
        rx_tally(&self->uses, 1);
    int place = 0;
    for (const rx_compiled *kept; place < KEPT_COUNTS && (kept = self->kept[place].layout);
         place++) {
        if (self->kept[place].count == count)
            return &kept->layout;
    }
    if (place < KEPT_COUNTS && self->last_count == (uint64_t)count)
        return keep(self, place, count, make);
    set_hint(&self->last_count, (uint64_t)count);
    return NULL;
}

const rx_compiled *rx_recent_layout(const ompi_datatype_t *type, int64_t count)
{
    note *self = slot_of(type)->recent;
    if (!self || self->type != type || self->uses < WORTHWHILE_USES)
        return NULL;
    const rx_compiled *first = self->kept[0].layout;
    return first && self->kept[0].count == count ? first : NULL;
}

/* Takes our attributes off all types, since those may outlive the plug-in. */
static void stop_part(void)
{
    int key = atomic_exchange(&notes.key, MPI_KEYVAL_INVALID);
    for (note *self = notes.newest, *older; self; self = older) {
        older = self->older;
        if (self->type)
            ompi_attr_delete(TYPE_ATTR, self->type, self->type->d_keyhash, key, false);
        free(self);
    }
    notes.newest = notes.spare = NULL;
    for (size_t i = 0; i < RX_COUNT_OF(slots); i++)
        slots[i].recent = NULL;
    if (key != MPI_KEYVAL_INVALID)
        ompi_attr_free_keyval(TYPE_ATTR, &key, false);
}

RX_PART(RX_STAGE_TYPES, NULL, stop_part);
