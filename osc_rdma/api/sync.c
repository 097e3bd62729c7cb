#include "api/sync.h"

#include "api/status.h"
#include "epoch/fence.h"
#include "epoch/flush.h"
#include "epoch/lock.h"
#include "epoch/lock_all.h"
#include "epoch/pscw.h"

static int on_fence(int assertions, ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_fence(rx_window_of(win), assertions & MPI_MODE_NOSUCCEED));
}

static int on_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_post(rx_window_of(win), group, assertions & MPI_MODE_NOCHECK));
}

static int on_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_start(rx_window_of(win), group, assertions & MPI_MODE_NOCHECK));
}

static int on_complete(ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_complete(rx_window_of(win)));
}

static int on_wait(ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_wait(rx_window_of(win)));
}

static int on_test(ompi_win_t *win, int *flag)
{
    RX_IN_CALL();
    return rx_return(rx_win_test(rx_window_of(win), flag));
}

static int on_lock(int type, int rank, int assertions, ompi_win_t *win)
{
    return rx_return(rx_win_lock(rx_window_of(win), rank, type == MPI_LOCK_EXCLUSIVE,
                                 assertions & MPI_MODE_NOCHECK));
}

static int on_unlock(int rank, ompi_win_t *win)
{
    return rx_return(rx_win_unlock(rx_window_of(win), rank));
}

static int on_lock_all(int assertions, ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_lock_all(rx_window_of(win), assertions & MPI_MODE_NOCHECK));
}

static int on_unlock_all(ompi_win_t *win)
{
    RX_IN_CALL();
    return rx_return(rx_win_unlock_all(rx_window_of(win)));
}

static int on_sync(ompi_win_t *win)
{
    return rx_return(rx_win_sync(rx_window_of(win)));
}

static int on_flush(int rank, ompi_win_t *win)
{
    return rx_return(rx_win_flush(rx_window_of(win), rank, RX_REMOTE, "MPI_Win_flush"));
}

static int on_flush_local(int rank, ompi_win_t *win)
{
    return rx_return(rx_win_flush(rx_window_of(win), rank, RX_LOCAL, "MPI_Win_flush_local"));
}

static int on_flush_all(ompi_win_t *win)
{
    return rx_return(rx_win_flush_all(rx_window_of(win), RX_REMOTE, "MPI_Win_flush_all"));
}

static int on_flush_local_all(ompi_win_t *win)
{
    return rx_return(rx_win_flush_all(rx_window_of(win), RX_LOCAL, "MPI_Win_flush_local_all"));
}

void rx_install_sync_calls(ompi_osc_base_module_t *module)
{
    module->osc_fence = on_fence;
    module->osc_post = on_post;
    module->osc_start = on_start;
    module->osc_complete = on_complete;
    module->osc_wait = on_wait;
    module->osc_test = on_test;
    module->osc_lock = on_lock;
    module->osc_unlock = on_unlock;
    module->osc_lock_all = on_lock_all;
    module->osc_unlock_all = on_unlock_all;
    module->osc_sync = on_sync;
    module->osc_flush = on_flush;
    module->osc_flush_local = on_flush_local;
    module->osc_flush_all = on_flush_all;
    module->osc_flush_local_all = on_flush_local_all;
}
