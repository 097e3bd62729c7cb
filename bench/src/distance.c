/* How far apart the two ranks' cores are. A hypervisor may move them between cache complexes at any
 * time, and every time between the ranks then changes severalfold. */
#include "bench.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TRIPS = 50,
    TRIES = 4,
    SPINS_BETWEEN_CALLS = 1 << 16
};

static _Atomic unsigned *baton;

bool distance_start(const char *path)
{
    int file = open(path, O_RDWR);
    void *memory = mmap(NULL, sizeof *baton, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    baton = memory == MAP_FAILED ? NULL : memory;
    return baton != NULL;
}

/* Rank 0 passes the baton on at even counts, and rank 1 at odd ones. */
static double time_trips(unsigned rank)
{
    double start = MPI_Wtime();
    for (int trip = 0; trip < TRIPS; trip++) {
        for (unsigned spins = 1; *baton % 2 != rank; spins++) {
            int unused;
            if (spins % SPINS_BETWEEN_CALLS == 0) /* the other may still need us for the barrier */
                MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &unused, MPI_STATUS_IGNORE);
        }
        ++*baton;
    }
    return (MPI_Wtime() - start) / TRIPS;
}

double distance_now(int rank)
{
    if (baton == NULL)
        return 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double least = time_trips((unsigned)rank);
    for (int try = 1; try < TRIES; try++) {
        double time = time_trips((unsigned)rank);
        least = time < least ? time : least;
    }
    return least;
}
