/* Makes, addresses and frees a window of any flavour in one way. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

const char *const flavour_names[FLAVOUR_COUNT] = {"created", "allocated", "shared", "dynamic"};

/* Placement comes from host names, not from the locality flags that the component reads. */
static uint64_t node_identity(void)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    uint64_t hash = 0;
    MPI_Get_processor_name(name, &length);
    for (int i = 0; i < length; i++)
        hash = hash * 257 + (unsigned char)name[i];
    return hash;
}

static bool memory_is_ours(const struct window *w)
{
    return (w->flavour == FLAVOUR_CREATE || w->flavour == FLAVOUR_DYNAMIC) && !w->spec.memory;
}

static MPI_Comm node_part(MPI_Comm comm)
{
    MPI_Comm part;
    int whole_size, part_size;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part);
    MPI_Comm_size(comm, &whole_size);
    MPI_Comm_size(part, &part_size);
    if (part_size < whole_size)
        return part;
    MPI_Comm_free(&part);
    return comm;
}

static void join(struct window *w)
{
    w->comm = w->flavour == FLAVOUR_SHARED ? node_part(w->spec.comm) : w->spec.comm;
    MPI_Comm_rank(w->comm, &w->rank);
    MPI_Comm_size(w->comm, &w->ranks);
    w->next = (w->rank + 1) % w->ranks;
    w->previous = (w->rank + w->ranks - 1) % w->ranks;
}

static int create(struct window *w)
{
    const struct window_spec *s = &w->spec;
    MPI_Aint size = (MPI_Aint)s->size;
    w->base = memory_is_ours(w) ? test_alloc(s->size) : s->memory;
    if (w->flavour == FLAVOUR_CREATE)
        return MPI_Win_create(w->base, size, s->unit, s->info, w->comm, &w->win);
    if (w->flavour == FLAVOUR_ALLOCATE)
        return MPI_Win_allocate(size, s->unit, s->info, w->comm, &w->base, &w->win);
    if (w->flavour == FLAVOUR_SHARED)
        return MPI_Win_allocate_shared(size, s->unit, s->info, w->comm, &w->base, &w->win);
    return MPI_Win_create_dynamic(s->info, w->comm, &w->win);
}

static void publish(struct window *w)
{
    struct window_peer *own = &w->peers[w->rank];
    own->size = w->size;
    own->unit = w->spec.unit;
    own->node = node_identity();
    if (w->flavour == FLAVOUR_DYNAMIC && w->size > 0) {
        MPI_Win_attach(w->win, w->base, (MPI_Aint)w->size);
        MPI_Get_address(w->base, &own->start);
    }
    if (!memory_is_ours(w) && !w->spec.memory && !w->spec.untouched && w->size > 0)
        memset(w->base, 0, w->size);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, w->peers, sizeof *own, MPI_BYTE, w->comm);
}

static void release(struct window *w)
{
    if (w->comm != w->spec.comm)
        MPI_Comm_free(&w->comm);
    if (memory_is_ours(w))
        free(w->base);
    free(w->peers);
    free(w);
}

struct window *window_try(struct window_spec spec, int *code)
{
    spec.unit = spec.unit && spec.flavour != FLAVOUR_DYNAMIC ? spec.unit : 1;
    spec.comm = spec.comm ? spec.comm : MPI_COMM_WORLD;
    spec.info = spec.info ? spec.info : MPI_INFO_NULL;
    test_flavour(flavour_names[spec.flavour]);

    struct window *w = test_alloc(sizeof *w);
    *w = (struct window){.flavour = spec.flavour, .size = spec.size, .spec = spec};
    join(w);
    *code = create(w);
    if (*code != MPI_SUCCESS) {
        release(w);
        return NULL;
    }
    w->peers = test_alloc((size_t)w->ranks * sizeof *w->peers);
    w->proof = test_alloc(sizeof *w->proof);
    publish(w);
    proof_open(w);
    tally_watch(w);
    return w;
}

struct window *window_make_with(struct window_spec spec)
{
    int code;
    struct window *w = window_try(spec, &code);
    require(w, "creation failed with error class %d", error_class(code));
    return w;
}

struct window *window_make(enum flavour flavour, size_t size)
{
    return window_make_with((struct window_spec){.flavour = flavour, .size = size});
}

void window_free(struct window *w)
{
    tally_forget(w);
    proof_close(w);
    check_class(MPI_Win_free(&w->win), MPI_SUCCESS);
    free(w->proof);
    release(w);
}

MPI_Aint window_disp(const struct window *w, int target, size_t offset)
{
    const struct window_peer *peer = &w->peers[target];
    size_t unit = (size_t)peer->unit;
    require(offset % unit == 0, "offset %zu is no multiple of the unit %zu", offset, unit);
    return peer->start + (MPI_Aint)(offset / unit);
}

bool window_is_near(const struct window *w, int target)
{
    return w->peers[target].node == w->peers[w->rank].node;
}

void window_barrier(const struct window *w)
{
    atomic_thread_fence(memory_order_seq_cst);
    MPI_Barrier(w->comm);
    atomic_thread_fence(memory_order_seq_cst);
}
