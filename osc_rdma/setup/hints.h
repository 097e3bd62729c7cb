/* Info keys: the user's hints, and what MPI_Win_get_info shows. */
#ifndef RX_SETUP_HINTS_H
#define RX_SETUP_HINTS_H

#include "setup/params.h"
#include "window/window.h"

/* Reads the hints into the window, and what they ask of set-up into the parameters. */
rx_status rx_hints_read(rx_window *win, rx_params *params);

/* What a rank has promised by its hints, as they are now. */
typedef struct {
    bool same_size, same_disp_unit, same_op, single_intrinsic;
} rx_promises;

rx_promises rx_hints_promises(const rx_window *win);

/* Makes MPI_Win_get_info show the hints in force, and the facts of setup/facts.h. */
void rx_hints_publish(rx_window *win);

#endif
