/* Under Open MPI's fault tolerance the last rank dies, and the others go on to use a window that
 * has it. survivors.sh runs one scenario in each job, and looks at the messages. */
#include "support/flags.h"
#include "support/scenario.h"

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef OMPI_HAVE_MPI_EXT_FTMPI

static MPI_Comm comm;
static int last;

/* The window's error handler returns. */
static struct window *make_window(void)
{
    struct window *w = window_make_with((struct window_spec){FLAVOUR_CREATE, 64, .comm = comm});
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    return w;
}

/* Returns once this rank knows. Nobody is still in an earlier call when the last rank dies. */
static void lose_a_rank(void)
{
    atomic_long *arrived = flags_make(comm);
    ++*arrived;
    flag_await(arrived, world_ranks);
    if (world_rank == last)
        (void)raise(SIGKILL);
    check_class(MPI_Recv(NULL, 0, MPI_BYTE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_PROC_FAILED);
    flags_free(arrived);
}

static void fence(void)
{
    struct window *w = make_window();
    MPI_Win_fence(0, w->win);
    lose_a_rank();
    check_class(MPI_Win_fence(0, w->win), MPI_ERR_PROC_FAILED);
    MPI_Win_free(&w->win);
}

static void held_lock(void)
{
    struct window *w = make_window();
    if (world_rank == last) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_get(w, 0, 0);
    }
    lose_a_rank();
    check_class(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win), MPI_ERR_PROC_FAILED);
    MPI_Win_free(&w->win);
}

static void exposure(void)
{
    struct window *w = make_window();
    MPI_Group origin = group_of_rank(w, last);
    if (world_rank != last)
        MPI_Win_post(origin, 0, w->win);
    MPI_Group_free(&origin);
    lose_a_rank();
    check_class(MPI_Win_wait(w->win), MPI_ERR_PROC_FAILED);
    MPI_Win_free(&w->win);
}

static void creation(void)
{
    int cell;
    MPI_Win win;
    window_free(make_window());
    lose_a_rank();
    check(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &win) != MPI_SUCCESS,
          "a window was made with a dead rank");
}

static void shrinking(void)
{
    struct window *w = make_window();
    lose_a_rank();
    MPI_Win_free(&w->win);
    MPI_Comm old = comm;
    MPIX_Comm_revoke(old);
    check_class(MPIX_Comm_shrink(old, &comm), MPI_SUCCESS);
    w = make_window();
    check_ring(w, w->size, 1);
    window_free(w);
}

/* Nobody dies. The window has a context of its own, and goes on working. */
static void revocation(void)
{
    struct window *w = make_window();
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        MPIX_Comm_revoke(comm);
    else
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0,
                 comm); /* dropped, which leaves a gap in the PML's order */
    check_class(MPI_Recv(NULL, 0, MPI_BYTE, 0, 1, comm, MPI_STATUS_IGNORE), MPI_ERR_REVOKED);
    check_ring(w, w->size, 1);
    window_free(w);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"fence", fence},       {"held_lock", held_lock}, {"exposure", exposure},
                 {"creation", creation}, {"shrinking", shrinking}, {"revocation", revocation}};
    test_start(&argc, &argv);
    last = world_ranks - 1;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    int which = 0;
    while (which < LENGTH(cases) && (argc != 2 || strcmp(argv[1], cases[which].name) != 0))
        which++;
    require(which < LENGTH(cases), "the argument names no scenario");
    test_case("%s", cases[which].name);
    atomic_long *finished = flags_make(comm);
    cases[which].run();
    printf("rank %d has %d failures\n", world_rank, test_failures());
    (void)fflush(stdout);
    /* After a death, Open MPI 5.0.7's MPI_Finalize now and then waits for ever on its launcher. */
    ++*finished;
    flag_await(finished, cases[which].run == revocation ? world_ranks : last);
    _exit(0);
}

#else

int main(void)
{
    puts("FAIL: this Open MPI has no fault tolerance");
    return 1;
}

#endif
