#include "host/objects.h"

#include <ompi/attribute/attribute.h>
#include <ompi/info/info.h>

static int on_self_freed(MPI_Comm comm, int key, void *function, void *extra)
{
    (void)comm;
    (void)key;
    (void)extra;
    ((void (*)(void))function)();
    return MPI_SUCCESS;
}

static int copy_nothing(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *copied)
{
    (void)comm;
    (void)key;
    (void)extra;
    (void)value;
    (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

/* The cast is for Open MPI 4.1, which passes the copying function one more argument. */
void rx_ompi_call_in_finalize(void (*function)(void))
{
    int key;
    ompi_attribute_fn_ptr_union_t copy = {.attr_communicator_copy_fn = (void *)copy_nothing};
    ompi_attribute_fn_ptr_union_t delete = {.attr_communicator_delete_fn = on_self_freed};
    if (ompi_attr_create_keyval(COMM_ATTR, copy, delete, &key, NULL, 0, NULL))
        return;
    ompi_attr_set_c(COMM_ATTR, MPI_COMM_SELF, &MPI_COMM_SELF->c_keyhash, key, (void *)function,
                    false);
    ompi_attr_free_keyval(COMM_ATTR, &key, false);
}

ompi_win_t *rx_ompi_allocate_window(size_t bytes, int unit, const char *name, void *base)
{
    ompi_win_t *win;
    if (ompi_win_allocate(bytes, unit, &MPI_INFO_NULL->super, MPI_COMM_WORLD, base, &win))
        return NULL;
    ompi_win_set_name(win, name);
    return win;
}
