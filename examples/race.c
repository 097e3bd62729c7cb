/*
 * A race for the checking mode to find: rank 1 reads what rank 0 has put, with only a barrier
 * between them. With any argument the program makes the flush that it lacks.
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, *cell, answer = 42, seen = 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_set_name(win, "cell");
    *cell = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock_all(0, win);
    if (rank == 0)
        MPI_Put(&answer, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    if (argc > 1)
        MPI_Win_flush(1, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Get(&seen, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    MPI_Win_unlock_all(win);

    if (rank == 1)
        printf("rank 1 has read %d\n", seen);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
