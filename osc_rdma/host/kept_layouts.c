#include "host/kept_layouts.h"

#include <pthread.h>
#include <stdlib.h>

#include <ompi/attribute/attribute.h>

#include "core/compiled.h"
#include "core/mutex.h"

/* The attribute's value. It changes under the list's mutex. */
typedef struct note {
    struct note *next, **link; /* in the list of all */
    ompi_datatype_t *type;
    rx_compiled *kept;
    int64_t kept_count, last_count;
} note;

static struct {
    pthread_mutex_t adding; /* held over the host's calls, which the list's mutex is not */
    _Atomic int key;
    rx_mutex mutex;
    note *first;
} notes = {.adding = PTHREAD_MUTEX_INITIALIZER, .key = MPI_KEYVAL_INVALID};

static int on_type_freed(ompi_datatype_t *type, int key, void *value, void *unused)
{
    (void)type;
    (void)key;
    (void)unused;
    note *self = value;
    rx_mutex_enter(&notes.mutex);
    *self->link = self->next;
    if (self->next)
        self->next->link = self->link;
    rx_mutex_leave(&notes.mutex);
    rx_compiled_drop(self->kept);
    free(self);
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

/* Open MPI 4.1 gives the function that copies one more argument, which it need not take. */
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

/* Setting it a second time would delete the first under another thread. */
static void add_note(ompi_datatype_t *type, int64_t count)
{
    pthread_mutex_lock(&notes.adding);
    note *self = has_key() && !find_note(type) ? calloc(1, sizeof *self) : NULL;
    if (self && ompi_attr_set_c(TYPE_ATTR, type, &type->d_keyhash, notes.key, self, false)) {
        free(self);
    } else if (self) {
        rx_mutex_enter(&notes.mutex);
        self->type = type;
        self->last_count = count;
        self->next = notes.first;
        self->link = &notes.first;
        if (self->next)
            self->next->link = &self->next;
        notes.first = self;
        rx_mutex_leave(&notes.mutex);
    }
    pthread_mutex_unlock(&notes.adding);
}

static void replace(note *self, rx_compiled *made, int64_t count)
{
    rx_mutex_enter(&notes.mutex);
    rx_compiled *old = self->kept;
    self->kept = rx_compiled_hold(made);
    self->kept_count = count;
    rx_mutex_leave(&notes.mutex);
    rx_compiled_drop(old);
}

rx_compiled *rx_kept_layout(ompi_datatype_t *type, int64_t count, rx_layout_maker *make)
{
    note *self = find_note(type);
    if (!self) {
        add_note(type, count);
        return NULL;
    }
    rx_mutex_enter(&notes.mutex);
    rx_compiled *kept = self->kept_count == count ? rx_compiled_hold(self->kept) : NULL;
    bool again = self->last_count == count;
    self->last_count = count;
    rx_mutex_leave(&notes.mutex);

    rx_layout layout;
    if (!kept && again && !make(type, count, &layout) && (kept = rx_compile(&layout)))
        replace(self, kept, count);
    return kept;
}

void rx_kept_layouts_forget(void)
{
    int key = atomic_exchange(&notes.key, MPI_KEYVAL_INVALID);
    while (notes.first && !ompi_attr_delete(TYPE_ATTR, notes.first->type,
                                            notes.first->type->d_keyhash, key, false))
        continue;
    if (key != MPI_KEYVAL_INVALID)
        ompi_attr_free_keyval(TYPE_ATTR, &key, false);
}
