/* Tallies each data call under the route that its target is expected to take. */
#include "internal.h"

static int keyval;
static atomic_ulong windows_freed;

void tally_start(void)
{
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &keyval, NULL);
}

void tally_finish(void)
{
    MPI_Win_free_keyval(&keyval);
}

void tally_watch(struct window *w)
{
    MPI_Win_set_attr(w->win, keyval, w);
}

void tally_forget(struct window *w)
{
    MPI_Win_delete_attr(w->win, keyval);
    windows_freed++;
}

/* Attribute look-up takes a global lock, which would hide races between threads, so each thread
 * remembers its last answer until some window is freed. */
static struct window *find(MPI_Win win)
{
    static _Thread_local struct window *last;
    static _Thread_local unsigned long freed_then;
    unsigned long freed_now = atomic_load_explicit(&windows_freed, memory_order_relaxed);
    if (last && freed_then == freed_now && last->win == win)
        return last;
    int found;
    MPI_Win_get_attr(win, keyval, &last, &found);
    freed_then = freed_now;
    last = found ? last : NULL;
    return last;
}

static bool has_data(int count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        MPI_Type_size_x(type, &size);
    return size > 0;
}

void window_expect(const struct window *w, enum route route, unsigned calls)
{
    w->proof->at_least[route] += calls;
    w->proof->at_most[route] += calls;
}

static int tally(MPI_Win win, int target, bool moves_data, int code)
{
    struct window *w = find(win);
    if (!w || target < 0 || target >= w->ranks)
        return code;
    enum route route = w->peers[target].route;
    atomic_fetch_add_explicit(&w->proof->at_most[route], 1, memory_order_relaxed);
    if (moves_data && code == MPI_SUCCESS)
        atomic_fetch_add_explicit(&w->proof->at_least[route], 1, memory_order_relaxed);
    return code;
}

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win)
{
    int code = PMPI_Put(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                        target_count, target_datatype, win);
    return tally(win, target_rank, has_data(origin_count, origin_datatype), code);
}

int MPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    int code = PMPI_Get(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                        target_count, target_datatype, win);
    return tally(win, target_rank, has_data(target_count, target_datatype), code);
}

int MPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, int target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    int code = PMPI_Accumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                               target_count, target_datatype, op, win);
    return tally(win, target_rank, has_data(origin_count, origin_datatype), code);
}

int MPI_Get_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                       void *result_addr, int result_count, MPI_Datatype result_datatype,
                       int target_rank, MPI_Aint target_disp, int target_count,
                       MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    int code = PMPI_Get_accumulate(origin_addr, origin_count, origin_datatype, result_addr,
                                   result_count, result_datatype, target_rank, target_disp,
                                   target_count, target_datatype, op, win);
    return tally(win, target_rank, has_data(target_count, target_datatype), code);
}

int MPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
             int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
             MPI_Win win, MPI_Request *request)
{
    int code = PMPI_Rput(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                         target_count, target_datatype, win, request);
    return tally(win, target_rank, has_data(origin_count, origin_datatype), code);
}

int MPI_Rget(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
             MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win,
             MPI_Request *request)
{
    int code = PMPI_Rget(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                         target_count, target_datatype, win, request);
    return tally(win, target_rank, has_data(target_count, target_datatype), code);
}

int MPI_Raccumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                    int target_rank, MPI_Aint target_disp, int target_count,
                    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    int code = PMPI_Raccumulate(origin_addr, origin_count, origin_datatype, target_rank,
                                target_disp, target_count, target_datatype, op, win, request);
    return tally(win, target_rank, has_data(origin_count, origin_datatype), code);
}

int MPI_Rget_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                        void *result_addr, int result_count, MPI_Datatype result_datatype,
                        int target_rank, MPI_Aint target_disp, int target_count,
                        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    int code = PMPI_Rget_accumulate(origin_addr, origin_count, origin_datatype, result_addr,
                                    result_count, result_datatype, target_rank, target_disp,
                                    target_count, target_datatype, op, win, request);
    return tally(win, target_rank, has_data(target_count, target_datatype), code);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    int code =
        PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
    return tally(win, target_rank, true, code);
}

int MPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                         MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    int code = PMPI_Compare_and_swap(origin_addr, compare_addr, result_addr, datatype, target_rank,
                                     target_disp, win);
    return tally(win, target_rank, true, code);
}
