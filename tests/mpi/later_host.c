/* A host whose module has more slots than these headers know gets an error from each of them. */
#include "ompi_config.h"

#include "ompi/win/win.h"
#include "support/scenario.h"

enum {
    APPENDED_SLOTS = 13 /* by Open MPI's prototype of notified RMA */
};

static void appended_slots(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    int (**slots)(const void *, MPI_Win) = (void *)(w->win->w_osc_module + 1);
    for (int slot = 0; slot < APPENDED_SLOTS; slot++)
        check_class(slots[slot](NULL, w->win), MPI_ERR_UNSUPPORTED_OPERATION);
    check_ring(w, 64, 1);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(appended_slots, ON_ALLOCATED)};
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
