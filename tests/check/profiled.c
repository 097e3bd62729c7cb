/* A program with all that the profile advises against, for profile.sh. Ranks 0 and 2 share a node,
 * and rank 1 is on another. */
#include <unistd.h>

#include "../support/flags.h"
#include "../support/scenario.h"

static void wasteful(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    atomic_long *flags = flags_make(w->comm);
    const int64_t value = 1;
    MPI_Win_set_name(w->win, "a \"name\"\\\n\xff</b>");
    if (w->rank == 0) {
        MPI_Win_lock_all(0, w->win);
        word_put(w, 2, 0, &value);
        for (int i = 0; i < 200; i++) {
            word_put(w, 1, 0, &value);
            MPI_Win_flush(1, w->win);
        }
        flags[0] = 1;
        flag_await(&flags[1], 1);
        flags[2] = 1;
        word_get(w, 1, 0);
        flags[3] = 1;
        flag_await(&flags[4], 1);
        int64_t got;
        MPI_Request request;
        MPI_Rget(&got, 1, MPI_INT64_T, 1, word_disp(w, 1, 0), 1, MPI_INT64_T, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock_all(w->win);
    } else if (w->rank == 1) {
        flag_await(&flags[0], 1);
        flags[1] = 1;
        check(flag_await_outside_mpi(&flags[2], 1), "rank 0 has not come");
        usleep(200000);
        flag_await(&flags[3], 1);
        flags[4] = 1;
        usleep(300000);
    }
    window_barrier(w);
    MPI_Win_fence(0, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    flags_free(flags);
    usleep(w->rank == 1 ? 200000 : 0);
    window_free(w);
    for (int i = 0; i < 6; i++)
        window_free(window_make(FLAVOUR_ALLOCATE, 8));
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(wasteful, ON_CREATED)};
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
