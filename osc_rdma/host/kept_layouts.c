#include "host/kept_layouts.h"

#include <pthread.h>
#include <stdlib.h>

#include <ompi/attribute/attribute.h>

#include "core/mutex.h"
#include "core/offsets.h"

typedef struct {
    rx_layout layout;
    int64_t bounds[2];
} compiled;

/* The attribute's value. */
typedef struct note {
    struct note *next, **link; /* in the list of all, under its mutex */
    ompi_datatype_t *type;
    compiled *_Atomic kept;
} note;

static struct {
    pthread_mutex_t adding; /* held over the host's calls, which the list's mutex is not */
    _Atomic int key;
    rx_mutex mutex;
    note *first;
} notes = {.adding = PTHREAD_MUTEX_INITIALIZER, .key = MPI_KEYVAL_INVALID};

static void compiled_delete(compiled *self)
{
    if (!self)
        return;
    free((void *)self->layout.offsets);
    rx_layout_release(&self->layout);
    free(self);
}

static compiled *compile(const ompi_datatype_t *type, rx_layout_maker *make)
{
    compiled *self = malloc(sizeof *self);
    if (!self || make(type, &self->layout)) {
        free(self);
        return NULL;
    }
    if (!rx_layout_bounds(&self->layout, &self->bounds[0], &self->bounds[1])) {
        compiled_delete(self);
        return NULL;
    }
    self->layout.bounds = self->bounds;
    self->layout.offsets = rx_offsets_of(&self->layout, self->bounds[0], self->bounds[1]);
    return self;
}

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
    compiled_delete(self->kept);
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
static void add_note(ompi_datatype_t *type)
{
    pthread_mutex_lock(&notes.adding);
    note *self = has_key() && !find_note(type) ? calloc(1, sizeof *self) : NULL;
    if (self && ompi_attr_set_c(TYPE_ATTR, type, &type->d_keyhash, notes.key, self, false)) {
        free(self);
    } else if (self) {
        rx_mutex_enter(&notes.mutex);
        self->type = type;
        self->next = notes.first;
        self->link = &notes.first;
        if (self->next)
            self->next->link = &self->next;
        notes.first = self;
        rx_mutex_leave(&notes.mutex);
    }
    pthread_mutex_unlock(&notes.adding);
}

const rx_layout *rx_kept_layout(ompi_datatype_t *type, rx_layout_maker *make)
{
    note *self = find_note(type);
    if (!self) {
        add_note(type);
        return NULL;
    }
    compiled *kept = self->kept;
    if (!kept) {
        compiled *made = compile(type, make);
        if (atomic_compare_exchange_strong(&self->kept, &kept, made))
            kept = made;
        else
            compiled_delete(made);
    }
    return kept ? &kept->layout : NULL;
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
