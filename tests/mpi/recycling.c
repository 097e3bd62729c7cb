/* Memory that goes and comes back at the same address never meets a stale handle.
 *
 * Software transports pin no pages, so right data alone would prove little. These scenarios also
 * count: each use registers afresh, and no registration outlives the use. btl/strict aborts if a
 * peer comes with the handle of an earlier region. */
#include "support/scenario.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    RETURNS = 3,
    MOST_ROUNDS = 400
};

/* The rdma route registers buffers of both sizes. */
static const size_t sizes[] = {16 * KIB + 64, 300 * KIB};

struct source {
    char *(*take)(char *earlier, size_t size);
    void (*give_up)(char *memory, size_t size);
};

static char *map(char *earlier, size_t size)
{
    char *memory = mmap(earlier, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "cannot map %zu bytes", size);
    return memory;
}

static void unmap(char *memory, size_t size)
{
    require(munmap(memory, size) == 0, "cannot unmap %zu bytes", size);
}

/* So large a block passes through a sanitizer's quarantine in a few rounds. */
static char *allocate(char *earlier, size_t size)
{
    (void)earlier;
    char *memory = malloc(size + 4 * MIB);
    require(memory, "no memory");
    return memory;
}

static void release(char *memory, size_t size)
{
    (void)size;
    free(memory);
    malloc_trim(0);
}

static const struct source mapping = {map, unmap}, heap = {allocate, release};

typedef void use(const struct window *w, char *memory, size_t size, uint64_t seed);

static bool is_among(const uintptr_t *addresses, int count, uintptr_t address)
{
    while (count-- > 0)
        if (addresses[count] == address)
            return true;
    return false;
}

/* Goes on until every rank has had an earlier address back a few times. */
static void recycle(const struct window *w, struct source source, size_t size, use *use_once)
{
    uintptr_t seen[MOST_ROUNDS];
    char *memory = NULL;
    for (int round = 0, returns = 0, fewest = 0; fewest < RETURNS; round++) {
        require(round < MOST_ROUNDS, "no address comes back");
        memory = source.take(memory, size);
        seen[round] = (uintptr_t)memory;
        returns += is_among(seen, round, seen[round]);
        unsigned long long made = count_registrations();
        long live = live_registrations();
        use_once(w, memory, size, 10 * (uint64_t)round + size);
        check(count_registrations() > made, "the memory was not registered afresh");
        check_equal(live_registrations(), live);
        source.give_up(memory, size);
        MPI_Allreduce(&returns, &fewest, 1, MPI_INT, MPI_MIN, w->comm);
    }
}

/* One epoch spans all rounds, so that nothing but the memory's end can empty a cache. */
static void recycle_each_size(enum flavour flavour, struct source source, use *use_once)
{
    struct window *w = window_make(flavour, sizes[LENGTH(sizes) - 1]);
    check_info(w->win, "rdmax_registered", "true");
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < LENGTH(sizes); i++)
        recycle(w, source, sizes[i], use_once);
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static void put_and_get(const struct window *w, char *buffer, size_t size, MPI_Aint disp,
                        uint64_t seed)
{
    int count = (int)size;
    fill_pattern(buffer, size, seed);
    MPI_Put(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    fill_pattern(buffer, size, ~seed);
    MPI_Get(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    check_pattern(buffer, size, seed);
    window_barrier(w);
}

static void as_origin_buffer(const struct window *w, char *memory, size_t size, uint64_t seed)
{
    put_and_get(w, memory, size, window_disp(w, w->next, 0), seed + (uint64_t)w->rank);
    check_pattern(w->base, size, seed + (uint64_t)w->previous);
}

static void as_region(const struct window *w, char *memory, size_t size, uint64_t seed)
{
    MPI_Aint mine, theirs;
    MPI_Win_attach(w->win, memory, (MPI_Aint)size);
    MPI_Get_address(memory, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, w->previous, 0, &theirs, 1, MPI_AINT, w->next, 0, w->comm,
                 MPI_STATUS_IGNORE);
    put_and_get(w, w->base, size, theirs, seed + (uint64_t)w->rank);
    check_pattern(memory, size, seed + (uint64_t)w->previous);
    MPI_Win_detach(w->win, memory);
}

static void origin_buffer_is_unmapped(enum flavour flavour)
{
    recycle_each_size(flavour, mapping, as_origin_buffer);
}

static void origin_buffer_is_freed(enum flavour flavour)
{
    recycle_each_size(flavour, heap, as_origin_buffer);
}

static void region_is_unmapped(enum flavour flavour)
{
    recycle_each_size(flavour, mapping, as_region);
}

static void region_is_freed(enum flavour flavour)
{
    recycle_each_size(flavour, heap, as_region);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(origin_buffer_is_unmapped, ON_CREATED | ON_DYNAMIC),
        SCENARIO(origin_buffer_is_freed, ON_CREATED | ON_DYNAMIC),
        SCENARIO(region_is_unmapped, ON_DYNAMIC),
        SCENARIO(region_is_freed, ON_DYNAMIC),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
