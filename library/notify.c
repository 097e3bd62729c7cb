/* librdmax in C: hands each call to the plug-in that Open MPI has loaded, and raises its error. */
#include "rdmax.h"

#include <dlfcn.h>
#include <stdio.h>

#include "api/extension.h"

typedef __typeof__(rdmax_extension_1) entry_point;

/* The C library keeps the plug-in loaded for whoever has found a symbol of it in this way. */
static entry_point *find_plugin(void)
{
    static entry_point *_Atomic found;
    if (!found)
        found = dlsym(RTLD_DEFAULT, "rdmax_extension_1");
    return found;
}

static int raise_error(const rdmax_call *call, int code)
{
    if (!call->win || call->win == MPI_WIN_NULL) {
        PMPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_WIN);
        return MPI_ERR_WIN;
    }
    if (code == RDMAX_NOT_SERVED) {
        MPI_Errhandler handler;
        PMPI_Win_get_errhandler(call->win, &handler);
        if (handler != MPI_ERRORS_RETURN)
            (void)fprintf(stderr,
                          "rdmax: %s: the window is not served by rdmax " RDMAX_VERSION
                          ". Run rdmax-check to see why.\n",
                          call->name);
        PMPI_Errhandler_free(&handler);
        code = MPI_ERR_UNSUPPORTED_OPERATION;
    }
    PMPI_Win_call_errhandler(call->win, code);
    return code;
}

static int run(const rdmax_call *call)
{
    entry_point *plugin = find_plugin();
    int code = plugin ? plugin(call) : RDMAX_NOT_SERVED;
    return code == MPI_SUCCESS ? code : raise_error(call, code);
}

#define RUN(what, ...) run(&(rdmax_call){what, __func__, win, __VA_ARGS__})

int MPIX_Win_set_num_notify(MPI_Win win, MPI_Info info, int count)
{
    (void)info;
    return RUN(RDMAX_SET_COUNTERS, .value = count);
}

int MPIX_Win_get_num_notify(MPI_Win win, int rank, int *count)
{
    return RUN(RDMAX_COUNT_COUNTERS, .rank = rank, .output = count);
}

int MPIX_Win_get_notify_value(MPI_Win win, int index, MPI_Count *value)
{
    return RUN(RDMAX_READ_COUNTER, .index = index, .output = value);
}

int MPIX_Win_reset_notify_value(MPI_Win win, int index, MPI_Count *value)
{
    return RUN(RDMAX_RESET_COUNTER, .index = index, .output = value);
}

int MPIX_Win_wait_notify_value(MPI_Win win, int index, MPI_Count value)
{
    return RUN(RDMAX_AWAIT_COUNTER, .index = index, .value = value);
}

/* The parameters of an operation, and the fields of its call. */
#define SIDE(pointer, side) pointer side, int side##_count, MPI_Datatype side##_type
#define TARGET int rank, MPI_Aint displacement, int target_count, MPI_Datatype target_type
#define BUFFER(side)                                                                               \
    {                                                                                              \
        (MPI_Aint)(side), side##_count, side##_type                                                \
    }
#define OPERATE(what, ...)                                                                         \
    RUN(what, .rank = rank, .index = index, .target = {displacement, target_count, target_type},   \
        __VA_ARGS__)

/* An operation and its request form. */
#define OPEN(...) __VA_ARGS__
#define OPERATIONS(plain, with_request, parameters, ...)                                           \
    int plain(OPEN parameters, int index, MPI_Win win)                                             \
    {                                                                                              \
        return OPERATE(__VA_ARGS__);                                                               \
    }                                                                                              \
    int with_request(OPEN parameters, int index, MPI_Win win, MPI_Request *request)                \
    {                                                                                              \
        return OPERATE(__VA_ARGS__, .has_request = true, .output = request);                       \
    }

OPERATIONS(MPIX_Put_notify, MPIX_Rput_notify, (SIDE(const void *, origin), TARGET), RDMAX_PUT,
           .origin = BUFFER(origin))

OPERATIONS(MPIX_Get_notify, MPIX_Rget_notify, (SIDE(void *, origin), TARGET), RDMAX_GET,
           .result = BUFFER(origin))

OPERATIONS(MPIX_Accumulate_notify, MPIX_Raccumulate_notify,
           (SIDE(const void *, origin), TARGET, MPI_Op op), RDMAX_ACCUMULATE,
           .origin = BUFFER(origin), .op = op)

OPERATIONS(MPIX_Get_accumulate_notify, MPIX_Rget_accumulate_notify,
           (SIDE(const void *, origin), SIDE(void *, result), TARGET, MPI_Op op),
           RDMAX_GET_ACCUMULATE, .origin = BUFFER(origin), .result = BUFFER(result), .op = op)
