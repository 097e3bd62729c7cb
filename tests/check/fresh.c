/* For tools.sh, under Valgrind: what other processes write into fresh memory counts as initialised.
 * With an argument, it reads a result too soon. */
#include <stdlib.h>

#include "../support/scenario.h"

static bool reads_too_soon;
static volatile char seen;

static void fresh_memory(enum flavour flavour)
{
    char *exposed = malloc(2 * MIB);
    fill_pattern(exposed, MIB, 1);
    struct window *w = window_make_with((struct window_spec){flavour, 2 * MIB, .memory = exposed});
    MPI_Win_fence(0, w->win);
    for (int round = 0; round < 20; round++) {
        char *fresh = malloc(MIB);
        if (w->rank == 0) {
            MPI_Get(fresh, (int)MIB, MPI_BYTE, 1, 0, (int)MIB, MPI_BYTE, w->win);
            MPI_Put(exposed, (int)MIB, MPI_BYTE, 1, (MPI_Aint)MIB, (int)MIB, MPI_BYTE, w->win);
        }
        if (w->rank == 0 && reads_too_soon)
            seen = fresh[MIB / 2];
        MPI_Win_fence(0, w->win);
        check_pattern(w->rank ? exposed + MIB : fresh, MIB, 1);
        MPI_Win_fence(0, w->win);
        free(fresh);
    }
    window_free(w);
    free(exposed);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(fresh_memory, ON_CREATED)};
    reads_too_soon = argc > 1;
    test_start(&argc, &argv);
    return test_run(1, argv, scenarios, LENGTH(scenarios));
}
