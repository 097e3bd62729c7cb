/* A provider's failure is an error of the window, with the provider's words, and ends no process.
 */
#include "sabotage.h"
#include "support/scenario.h"

#include <dlfcn.h>

enum {
    BYTES = 64 * KIB
};

static void a_transfer_fails(enum flavour flavour)
{
    static char data[BYTES];
    static bool has_complained;
    void (*fail_next)(void) = dlsym(RTLD_DEFAULT, "strict_fabric_fail_next");
    require(fail_next, "the strict fabric is not loaded");
    struct window *w = window_make(flavour, BYTES);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    complaints_catch();
    if (w->rank == 0) {
        fail_next();
        MPI_Put(data, BYTES, MPI_BYTE, 1, window_disp(w, 1, 0), BYTES, MPI_BYTE, w->win);
        check_class(MPI_Win_flush(1, w->win), MPI_ERR_OTHER);
    }
    check_equal(complaints_count("the cable was pulled"), !has_complained);
    has_complained = true;
    MPI_Win_unlock_all(w->win);
    window_free(w);

    w = window_make(flavour, BYTES);
    check_ring(w, BYTES, 1);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(a_transfer_fails, ON_CREATED | ON_ALLOCATED)};
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
