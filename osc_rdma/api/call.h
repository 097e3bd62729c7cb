/* A data call in general: checks its arguments, epoch and range, and issues it. */
#ifndef RX_API_CALL_H
#define RX_API_CALL_H

#include "host/datatype.h"
#include "window/window.h"

typedef struct {
    const char *name;
    rx_code code;
    bool accumulates;     /* so `code` came from the user's operation */
    bool fetches;         /* into `result`, which for a get is the origin's buffer */
    bool predefined_only; /* fetch-and-op and compare-and-swap */
    int rank;
    rx_buffer origin, result;
    rx_buffer target; /* its address is the displacement */
    const void *compare;
    ompi_request_t **request; /* NULL unless it is a request form */
} rx_call;

int rx_call_run(rx_window *win, const rx_call *call);

/* A fetch-and-op, or with RX_CAS a compare-and-swap. */
int rx_call_element(rx_code code, const void *origin, const void *compare, void *result,
                    rx_buffer target, int rank, ompi_win_t *win);

#endif
