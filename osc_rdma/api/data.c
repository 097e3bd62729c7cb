#include "api/data.h"

#include "api/call.h"
#include "api/shortcuts.h"
#include "host/device.h"
#include "observe/event.h"
#include "setup/settings.h"

RX_INLINE int take_general_path(const rx_call *call)
{
    return RX_UNLIKELY(rx_module_of(rx_window_of(call->ompi_win))->observers) ? rx_show(call)
                                                                              : rx_call_run(call);
}

/* All fields are given, since GCC would clear the rest by an instruction that takes 20 ns to start.
 */
#define CALL(title, request, action, origin, result, target, compare, op)                          \
    (&(const rx_call){action, title, win, rank, 0, false, 0, NULL, NULL, origin, result, target,   \
                      compare, op, request})

/* An entry point, from its parameters, their names, and the fields of its call. It is two
 * functions, so that the first needs next to no stack frame. Only the general path needs the call
 * in memory. */
#define ENTRY(function, parameters, arguments, ...)                                                \
    RX_NOINLINE static int function##_further parameters                                           \
    {                                                                                              \
        RX_IN_CALL();                                                                              \
        return rx_take_shortcut(CALL(__VA_ARGS__), false) ? MPI_SUCCESS                            \
                                                          : take_general_path(CALL(__VA_ARGS__));  \
    }                                                                                              \
    static int function parameters                                                                 \
    {                                                                                              \
        return rx_take_shortcut(CALL(__VA_ARGS__), true) ? MPI_SUCCESS                             \
                                                         : function##_further arguments;           \
    }

/* A call and its request form. */
#define OPEN(...) __VA_ARGS__
#define ENTRIES(function, title, request_title, parameters, arguments, ...)                        \
    ENTRY(on_##function, parameters, arguments, title, NULL, __VA_ARGS__)                          \
    ENTRY(on_r##function, (OPEN parameters, ompi_request_t * *request), (OPEN arguments, request), \
          request_title, request, __VA_ARGS__)

/* Each side of a call as parameters, as arguments, and as a field. */
#define SIDE(pointer, side) pointer side, rx_elements side##_count, ompi_datatype_t *side##_type
#define TARGET int rank, SIDE(ptrdiff_t, target)
#define NAMES(side) side, side##_count, side##_type
#define FIELD(side) ((rx_buffer){(uint64_t)(side), (int64_t)side##_count, side##_type})
#define ELEMENT(side) ((rx_buffer){(uint64_t)(side), 1, type})
#define NONE ((rx_buffer){0, 0, NULL})

ENTRIES(put, "MPI_Put", "MPI_Rput", (SIDE(const void *, origin), TARGET, ompi_win_t *win),
        (NAMES(origin), rank, NAMES(target), win), RX_DO_PUT, FIELD(origin), NONE, FIELD(target),
        NULL, NULL)

ENTRIES(get, "MPI_Get", "MPI_Rget", (SIDE(void *, result), TARGET, ompi_win_t *win),
        (NAMES(result), rank, NAMES(target), win), RX_DO_GET, NONE, FIELD(result), FIELD(target),
        NULL, NULL)

ENTRIES(accumulate, "MPI_Accumulate", "MPI_Raccumulate",
        (SIDE(const void *, origin), TARGET, ompi_op_t *op, ompi_win_t *win),
        (NAMES(origin), rank, NAMES(target), op, win), RX_DO_ACCUMULATE, FIELD(origin), NONE,
        FIELD(target), NULL, op)

ENTRIES(get_accumulate, "MPI_Get_accumulate", "MPI_Rget_accumulate",
        (SIDE(const void *, origin), SIDE(void *, result), TARGET, ompi_op_t *op, ompi_win_t *win),
        (NAMES(origin), NAMES(result), rank, NAMES(target), op, win), RX_DO_GET_ACCUMULATE,
        FIELD(origin), FIELD(result), FIELD(target), NULL, op)

ENTRY(on_fetch_and_op,
      (const void *origin, void *result, ompi_datatype_t *type, int rank, ptrdiff_t target,
       ompi_op_t *op, ompi_win_t *win),
      (origin, result, type, rank, target, op, win), "MPI_Fetch_and_op", NULL, RX_DO_FETCH_AND_OP,
      ELEMENT(origin), ELEMENT(result), ELEMENT(target), NULL, op)

ENTRY(on_compare_and_swap,
      (const void *origin, const void *compare, void *result, ompi_datatype_t *type, int rank,
       ptrdiff_t target, ompi_win_t *win),
      (origin, compare, result, type, rank, target, win), "MPI_Compare_and_swap", NULL,
      RX_DO_COMPARE_AND_SWAP, ELEMENT(origin), ELEMENT(result), ELEMENT(target), compare, NULL)

bool rx_serves_window(const ompi_win_t *win)
{
    return win && win->w_osc_module && win->w_osc_module->osc_put == on_put;
}

void rx_install_data_calls(rx_window *win)
{
    ompi_osc_base_module_t *module = &win->super;
    module->osc_put = on_put;
    module->osc_get = on_get;
    module->osc_accumulate = on_accumulate;
    module->osc_get_accumulate = on_get_accumulate;
    module->osc_fetch_and_op = on_fetch_and_op;
    module->osc_compare_and_swap = on_compare_and_swap;
    module->osc_rput = on_rput;
    module->osc_rget = on_rget;
    module->osc_raccumulate = on_raccumulate;
    module->osc_rget_accumulate = on_rget_accumulate;
    rx_module_of(win)->run_data = rx_call_run;
    win->takes_shortcuts = rx_settings.shortcuts && !win->may_see_devices;
}
