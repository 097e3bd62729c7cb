/* Times puts, gets and accumulates between GPU buffers of two ranks, on whichever component serves
 * the window, and checks what they moved. */
#include "gpu.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_INTS = 1 << 20,
    ROUNDS = 20
};

enum call {
    PUT,
    GET,
    ACCUMULATE,
    CALL_COUNT
};

static const char *const call_names[CALL_COUNT] = {"put", "get", "accumulate"};

/* Every other block is left out. */
static const struct shape {
    const char *name;
    int blocks, block;
} shapes[] = {
    {"8 B", 1, 2}, {"64 KiB", 1, 16384}, {"2 MiB", 1, MOST_INTS / 2}, {"1024 x 64 B", 1024, 16}};

static int rank, host[MOST_INTS];

static void fill(int *memory, int value)
{
    for (int i = 0; i < MOST_INTS; i++)
        host[i] = value;
    gpu_copy(memory, host, sizeof host);
}

static int count_wrong(const int *memory, struct shape shape, int inside, int outside)
{
    int wrong = 0;
    gpu_copy(host, memory, sizeof host);
    for (int i = 0; i < MOST_INTS; i++) {
        bool is_inside = i / shape.block % 2 == 0 && i / shape.block / 2 < shape.blocks;
        wrong += host[i] != (is_inside ? inside : outside);
    }
    return wrong;
}

static void run(enum call call, int *buffer, MPI_Datatype type, MPI_Win win)
{
    if (call == PUT)
        MPI_Put(buffer, 1, type, 1, 0, 1, type, win);
    else if (call == GET)
        MPI_Get(buffer, 1, type, 1, 0, 1, type, win);
    else
        MPI_Accumulate(buffer, 1, type, 1, 0, 1, type, MPI_SUM, win);
    MPI_Win_flush(1, win);
}

/* Gives how many ints are wrong afterwards. */
static int measure(enum call call, struct shape shape, int *buffer, int *exposed, MPI_Win win)
{
    MPI_Datatype type;
    MPI_Type_vector(shape.blocks, shape.block, 2 * shape.block, MPI_INT, &type);
    MPI_Type_commit(&type);
    fill(buffer, 1);
    fill(exposed, 7);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        run(call, buffer, type, win);
        double start = MPI_Wtime();
        for (int round = 0; round < ROUNDS; round++)
            run(call, buffer, type, win);
        printf("%-10s %-12s %10.1f us\n", call_names[call], shape.name,
               (MPI_Wtime() - start) / ROUNDS * 1e6);
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&type);
    if (rank == 0)
        return count_wrong(buffer, shape, call == GET ? 7 : 1, 1);
    const int left[CALL_COUNT] = {1, 7, 7 + ROUNDS + 1};
    return count_wrong(exposed, shape, left[call], 7);
}

static void say_component(MPI_Win win)
{
    char name[MPI_MAX_INFO_VAL + 1] = "a stock component";
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, "osc_component", MPI_MAX_INFO_VAL, name, &found);
    MPI_Info_free(&info);
    if (rank == 0)
        printf("served by %s\n", name);
}

int main(int argc, char **argv)
{
    int *buffer = gpu_allocate(sizeof host), *exposed = gpu_allocate(sizeof host), wrong = 0;
    MPI_Win win;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(exposed, sizeof host, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    say_component(win);
    for (enum call call = PUT; call < CALL_COUNT; call++)
        for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
            wrong += measure(call, shapes[i], buffer, exposed, win);
    MPI_Win_free(&win);
    MPI_Finalize();
    if (wrong)
        printf("rank %d: %d ints are wrong\n", rank, wrong);
    return wrong != 0;
}
