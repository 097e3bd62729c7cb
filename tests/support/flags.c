#include "flags.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    FLAG_BYTES = FLAG_COUNT * sizeof(atomic_long),
    PATIENCE_SECONDS = 20
};

atomic_long *flags_make(MPI_Comm comm)
{
    char path[256] = "";
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        const char *directory = getenv("TMPDIR");
        snprintf(path, sizeof path, "%s/flags.XXXXXX", directory ? directory : "/tmp");
        int fd = mkstemp(path);
        require(fd >= 0 && ftruncate(fd, FLAG_BYTES) == 0, "cannot make %s", path);
        close(fd);
    }
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, comm);
    int fd = open(path, O_RDWR);
    require(fd >= 0, "cannot open %s", path);
    void *flags = mmap(NULL, FLAG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(flags != MAP_FAILED, "cannot map %s", path);
    close(fd);
    MPI_Barrier(comm);
    if (rank == 0)
        unlink(path);
    return flags;
}

void flags_free(atomic_long *flags)
{
    munmap(flags, FLAG_BYTES);
}

void serve_others(void)
{
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, SHRT_MAX, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void flag_await(atomic_long *flag, long value)
{
    while (*flag < value)
        serve_others();
}

bool flag_await_outside_mpi(atomic_long *flag, long value)
{
    time_t deadline = time(NULL) + PATIENCE_SECONDS;
    while (*flag < value && time(NULL) < deadline)
        sched_yield();
    return *flag >= value;
}

void linger(void)
{
    for (double end = MPI_Wtime() + 0.01; MPI_Wtime() < end;)
        serve_others();
}
