#include "host/files.h"

#include "host/ompi.h"

#include <ompi/file/file.h>

/* 4.1 declares it in no header. */
OBJ_CLASS_DECLARATION(ompi_file_t); // NOLINT(readability-redundant-declaration)

static opal_construct_t construct_file;
static void (*listener)(void);

/* MPI_FILE_NULL is in the table too. */
bool rx_ompi_has_files(void)
{
    return ompi_file_f_to_c_table.size - ompi_file_f_to_c_table.number_free > 1;
}

static void on_construct(opal_object_t *file)
{
    construct_file(file);
    listener();
}

/* Open MPI has no hook for this, and opening a file need send no message. */
void rx_ompi_watch_files(void (*opened)(void))
{
    opal_construct_t *last = OBJ_CLASS(ompi_file_t)->cls_construct_array;
    while (last[1])
        last++;
    construct_file = OBJ_CLASS(ompi_file_t)->cls_construct;
    listener = opened;
    *last = opened ? on_construct : construct_file;
}
