/* Thousands of windows, one after another and all at once. */
#include "support/scenario.h"
#include "support/usage.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void use_briefly(const struct window *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    check_equal(word_fetch(w, w->next, 0, MPI_SUM, 1), 0);
    MPI_Win_unlock(w->next, w->win);
}

static void make_and_free(enum flavour flavour, long pairs)
{
    for (long i = 0; i < pairs; i++) {
        struct window *w = window_make(flavour, 64);
        use_briefly(w);
        window_free(w);
    }
}

static long smaller(long a, long b)
{
    return a < b ? a : b;
}

/* The host's pools and the allocator's caches grow in bursts, but a leak shows in every period. The
 * smallest block that could leak is 32 bytes. */
static void usage_stays_flat(enum flavour flavour)
{
    enum {
        PERIODS = 5
    };
    long windows = test_rounds(250), heap_growth = LONG_MAX, mapping_growth = LONG_MAX;
    make_and_free(flavour, 20);
    long descriptors = descriptor_count();
    for (int i = 0; i < PERIODS; i++) {
        long heap = heap_bytes(), mappings = mapping_count();
        make_and_free(flavour, windows);
        heap_growth = smaller(heap_growth, heap_bytes() - heap);
        mapping_growth = smaller(mapping_growth, mapping_count() - mappings);
    }
    check(heap_growth < 16 * windows, "the heap grows by %ld bytes in %ld windows", heap_growth,
          windows);
    check(mapping_growth <= 0, "%ld more mappings after %ld windows", mapping_growth, windows);
    check_equal(descriptor_count(), descriptors);
}

static void free_all(struct window **windows, long count)
{
    for (long i = 0; i < count; i++)
        window_free(windows[i]);
    free(windows);
}

static void two_thousand_at_once(enum flavour unused)
{
    long count = test_rounds(2000);
    struct window **windows = test_alloc((size_t)count * sizeof(struct window *));
    (void)unused;
    for (long i = 0; i < count; i++)
        windows[i] = window_make(i % FLAVOUR_COUNT, 8);
    for (long i = count - 1; i >= 0; i--)
        use_briefly(windows[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (long i = 0; i < count; i++)
        check_equal(own_words(windows[i])[0], 1);
    free_all(windows, count);
}

/* Just short of the limit a window may do without shared memory, but not the first so many. */
static void make_until_it_fails(enum flavour flavour, long surely_room)
{
    enum {
        BEYOND_THE_LIMIT = 50000
    };
    struct window **windows = test_alloc(BEYOND_THE_LIMIT * sizeof(struct window *));
    struct window_spec spec = {.flavour = flavour, .size = 8};
    long count = 0;
    int code;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (; (windows[count] = window_try(spec, &code)); count++) {
        require(count < BEYOND_THE_LIMIT - 1, "no limit was reached");
        spec.may_be_apart = count >= surely_room;
    }
    long fewest = count;
    MPI_Allreduce(MPI_IN_PLACE, &fewest, 1, MPI_LONG, MPI_MIN, MPI_COMM_WORLD);
    require(count == fewest && count > 0, "I have %ld windows, and another rank %ld", count,
            fewest);
    if (world_rank == 0)
        printf("the limit is %ld %s windows\n", count, flavour_names[flavour]);
    use_briefly(windows[0]);
    use_briefly(windows[count - 1]);
    free_all(windows, count);
    make_and_free(flavour, 1);
}

/* Run with a small /dev/shm that no BTL uses. */
static void until_shm_is_full(enum flavour flavour)
{
    make_until_it_fails(flavour, LONG_MAX);
}

/* Splits a range into all the mappings that a process may have, but for the spare ones. */
static void *use_up_mappings(size_t bytes, size_t spare)
{
    size_t page = (size_t)getpagesize(), end = page;
    char *range = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(range != MAP_FAILED, "no address space");
    while (end < bytes && mprotect(range + end, page, PROT_READ) == 0)
        end += 2 * page;
    require(end < bytes, "vm.max_map_count is out of reach");
    require(mprotect(range, spare * page, PROT_NONE) == 0, "cannot give mappings back");
    return range;
}

/* Only the last rank runs out. Its heap is grown beforehand, since at the limit it cannot grow. */
static void until_no_mapping_is_left(enum flavour flavour)
{
    size_t bytes = ((size_t)1 << 22) * (size_t)getpagesize();
    mallopt(M_TOP_PAD, (int)GIB);
    mallopt(M_MMAP_MAX, 0);
    void *volatile block = test_alloc(16 * MIB);
    void *range = world_rank == world_ranks - 1 ? use_up_mappings(bytes, 3000) : NULL;
    make_until_it_fails(flavour, 2900);
    if (range)
        munmap(range, bytes);
    free(block);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(usage_stays_flat, ON_ALL),
        SCENARIO(two_thousand_at_once, ON_CREATED),
        SCENARIO(until_shm_is_full, ON_SHARED | IF_NAMED),
        SCENARIO(until_no_mapping_is_left, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
