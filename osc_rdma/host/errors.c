#include "host/errors.h"
#include "host/failures.h"

#include <string.h>

int rx_error_class(rx_status status)
{
    static const int classes[RX_STATUS_COUNT] = {
        [RX_OK] = MPI_SUCCESS,
        [RX_ERR_RANGE] = MPI_ERR_RMA_RANGE,
        [RX_ERR_SYNC] = MPI_ERR_RMA_SYNC,
        [RX_ERR_RANK] = MPI_ERR_RANK,
        [RX_ERR_GROUP] = MPI_ERR_GROUP,
        [RX_ERR_OP] = MPI_ERR_OP,
        [RX_ERR_TYPE] = MPI_ERR_TYPE,
        [RX_ERR_COUNT] = MPI_ERR_COUNT,
        [RX_ERR_TRUNCATE] = MPI_ERR_TRUNCATE,
        [RX_ERR_ATTACH] = MPI_ERR_RMA_ATTACH,
        [RX_ERR_BASE] = MPI_ERR_BASE,
        [RX_ERR_FLAVOR] = MPI_ERR_RMA_FLAVOR,
        [RX_ERR_SHARED] = MPI_ERR_RMA_SHARED,
        [RX_ERR_ARGUMENT] = MPI_ERR_ARG,
        [RX_ERR_SETUP] = MPI_ERR_WIN,
        [RX_ERR_MEMORY] = MPI_ERR_NO_MEM,
        [RX_ERR_TRANSPORT] = MPI_ERR_OTHER,
        [RX_ERR_MALFORMED] = MPI_ERR_INTERN,
        [RX_ERR_PROC_FAILED] = RX_PROC_FAILED_CLASS,
    };
    return classes[status];
}

bool rx_ompi_errors_are_fatal(const ompi_win_t *win)
{
    /* The handlers are told by name, since Open MPI 4.1 lacks the symbol of MPI_ERRORS_ABORT and
     * must still be able to load a plug-in for 5.0. */
    const char *name = win->error_handler->eh_name;
    return !strcmp(name, "MPI_ERRORS_ARE_FATAL") || !strcmp(name, "MPI_ERRORS_ABORT");
}

void rx_ompi_spare_window(ompi_win_t *win, int *index)
{
    if (win->super.s_info)
        OBJ_RETAIN(win->super.s_info);
    *index = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
}

void rx_ompi_restore_window(ompi_win_t *win, int *index)
{
    if (!*index)
        return;
    win->w_f_to_c_index = *index;
    *index = 0;
}
