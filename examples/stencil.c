/*
 * A pipelined stencil, by send and receive and by notified puts. Each rank has a band of rows. A
 * point depends on its neighbours above and to the left, so a rank can sweep a block of columns as
 * soon as the rank above has handed down that block's last row.
 *
 *   mpicc stencil.c $(pkg-config --cflags --libs rdmax)
 */
#include <mpi.h>
#include <rdmax.h>
#include <stdio.h>
#include <string.h>

enum {
    ROWS = 8, /* of each rank */
    COLUMNS = 16384,
    BLOCK = 256,
    SWEEPS = 20
};

struct band {
    int above, below; /* ranks, or MPI_PROC_NULL */
    double *halo;     /* the last row of the rank above; it is the window */
    MPI_Win window;
    MPI_Count arrived; /* how many blocks have been awaited so far */
    double points[ROWS][COLUMNS + 1];
};

static void sweep_block(struct band *band, int first)
{
    for (int row = 0; row < ROWS; row++) {
        const double *upper = row ? band->points[row - 1] + 1 : band->halo;
        for (int column = first; column < first + BLOCK; column++)
            band->points[row][column + 1] = (upper[column] + band->points[row][column]) / 2 + 1;
    }
}

static void sweep_by_messages(struct band *band)
{
    for (int first = 0; first < COLUMNS; first += BLOCK) {
        MPI_Recv(band->halo + first, BLOCK, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        sweep_block(band, first);
        MPI_Send(band->points[ROWS - 1] + first + 1, BLOCK, MPI_DOUBLE, band->below, 0,
                 MPI_COMM_WORLD);
    }
}

/* Puts to one rank need not land in order, so each block has a counter of its own. */
static void sweep_by_notification(struct band *band)
{
    band->arrived++;
    for (int first = 0; first < COLUMNS; first += BLOCK) {
        if (band->above != MPI_PROC_NULL)
            MPIX_Win_wait_notify_value(band->window, first / BLOCK, band->arrived);
        sweep_block(band, first);
        MPIX_Put_notify(band->points[ROWS - 1] + first + 1, BLOCK, MPI_DOUBLE, band->below, first,
                        BLOCK, MPI_DOUBLE, first / BLOCK, band->window);
    }
    MPI_Win_flush_local_all(band->window);
}

/* Returns the sum of the last row. The barrier keeps a sweep from overwriting a halo that is in
 * use. */
static double run(struct band *band, void (*sweep)(struct band *), double *seconds)
{
    memset(band->points, 0, sizeof band->points);
    memset(band->halo, 0, COLUMNS * sizeof *band->halo);
    *seconds = -MPI_Wtime();
    for (int turn = 0; turn < SWEEPS; turn++) {
        for (int row = 0; row < ROWS; row++)
            band->points[row][0] = turn;
        MPI_Barrier(MPI_COMM_WORLD);
        sweep(band);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    *seconds += MPI_Wtime();
    double sum = 0;
    for (int column = 1; column <= COLUMNS; column++)
        sum += band->points[ROWS - 1][column];
    return sum;
}

int main(int argc, char **argv)
{
    static struct band band;
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    band.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    band.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;

    /* Each block has a counter, which is more than a window has room for unasked. */
    MPI_Info info;
    char counters[16];
    (void)snprintf(counters, sizeof counters, "%d", COLUMNS / BLOCK);
    MPI_Info_create(&info);
    MPI_Info_set(info, "rdmax_max_num_notify", counters);
    MPI_Win_allocate(COLUMNS * sizeof(double), sizeof(double), info, MPI_COMM_WORLD, &band.halo,
                     &band.window);
    MPI_Info_free(&info);
    MPIX_Win_set_num_notify(band.window, MPI_INFO_NULL, COLUMNS / BLOCK);

    double by_messages;
    double by_notification;
    MPI_Win_lock_all(0, band.window);
    double expected = run(&band, sweep_by_messages, &by_messages);
    double sum = run(&band, sweep_by_notification, &by_notification);
    MPI_Win_unlock_all(band.window);

    if (rank == ranks - 1)
        printf("send and receive: %.2f ms; notified puts: %.2f ms; the results %s\n",
               by_messages * 1e3, by_notification * 1e3, sum == expected ? "agree" : "DIFFER");
    MPI_Win_free(&band.window);
    MPI_Finalize();
    return sum != expected;
}
