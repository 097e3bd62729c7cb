/* The window flavours behind one interface. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 4096
};

static void *zeroed(void *memory, size_t size)
{
    if (memory == NULL) {
        fprintf(stderr, "rmabench: no memory for %zu bytes\n", size);
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return memset(memory, 0, size);
}

void *memory_allocate(size_t size)
{
    size_t rounded = (size / PAGE + 1) * PAGE;
    return zeroed(aligned_alloc(PAGE, rounded), rounded);
}

void *memory_malloc(size_t size)
{
    return zeroed(malloc(size), size);
}

void window_take_memory(struct window *window)
{
    if (window->flavour == FLAVOUR_ALLOC_MEM) {
        MPI_Info shareable;
        MPI_Info_create(&shareable);
        MPI_Info_set(shareable, "mpool_hints", "mpool=rdmax");
        MPI_Alloc_mem((MPI_Aint)window->size, shareable, (void *)&window->memory);
        MPI_Info_free(&shareable);
        memset(window->memory, 0, window->size);
    } else if (window->flavour != FLAVOUR_ALLOCATED) {
        window->memory = (window->by_malloc ? memory_malloc : memory_allocate)(window->size);
    }
}

void window_release_memory(struct window *window)
{
    if (window->flavour == FLAVOUR_ALLOC_MEM)
        MPI_Free_mem(window->memory);
    else if (window->flavour != FLAVOUR_ALLOCATED)
        free(window->memory);
}

int window_create(struct window *window)
{
    MPI_Aint size = (MPI_Aint)window->size;
    MPI_Comm comm = MPI_COMM_WORLD;
    window->win = MPI_WIN_NULL;
    switch (window->flavour) {
    case FLAVOUR_ALLOCATED:
        return MPI_Win_allocate(size, 1, MPI_INFO_NULL, comm, &window->memory, &window->win);
    case FLAVOUR_CREATED:
    case FLAVOUR_ALLOC_MEM:
        return MPI_Win_create(window->memory, size, 1, MPI_INFO_NULL, comm, &window->win);
    case FLAVOUR_DYNAMIC: {
        int status = MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window->win);
        return status == MPI_SUCCESS ? MPI_Win_attach(window->win, window->memory, size) : status;
    }
    case FLAVOUR_NONE:
        break;
    }
    return MPI_SUCCESS;
}

void window_allow_lazy_locks(const struct window *window)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "rdmax_lazy_locks", "true");
    MPI_Win_set_info(window->win, info);
    MPI_Info_free(&info);
}

void window_free(struct window *window)
{
    if (window->flavour == FLAVOUR_DYNAMIC)
        MPI_Win_detach(window->win, window->memory);
    if (window->flavour != FLAVOUR_NONE)
        MPI_Win_free(&window->win);
}

MPI_Aint window_start(const struct window *window, int peer)
{
    if (window->flavour != FLAVOUR_DYNAMIC)
        return 0;
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Aint *starts = memory_allocate((size_t)ranks * sizeof(*starts));
    MPI_Aint start;
    MPI_Get_address(window->memory, &start);
    MPI_Allgather(&start, 1, MPI_AINT, starts, 1, MPI_AINT, MPI_COMM_WORLD);
    start = starts[peer];
    free(starts);
    return start;
}

void window_info(const struct window *window, const char *key, char *value, int size)
{
    int found = 0;
    if (window->flavour != FLAVOUR_NONE) {
        MPI_Info info;
        MPI_Win_get_info(window->win, &info);
        MPI_Info_get(info, key, size - 1, value, &found);
        MPI_Info_free(&info);
    }
    if (!found)
        snprintf(value, (size_t)size, "-");
}
