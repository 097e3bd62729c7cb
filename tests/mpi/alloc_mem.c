/* Memory from MPI_Alloc_mem is the C library's unless the program asks. If it does, windows over
 * that memory are mapped, as are those over a part of another window. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *take_unasked(size_t size)
{
    char *memory;
    MPI_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, (void *)&memory);
    return memory;
}

static struct window *window_over(char *memory, size_t size, bool shareable)
{
    if (size)
        memset(memory, 0, size);
    return window_make_with((struct window_spec){FLAVOUR_CREATE, .size = size, .memory = memory,
                                                 .expect_shareable = shareable});
}

static void use_and_free(struct window *w, uint64_t seed)
{
    check_ring(w, w->size, seed);
    window_barrier(w);
    own_words(w)[0] = 0;
    MPI_Win_fence(0, w->win);
    const int64_t one = 1;
    for (int i = 0; i < 1000; i++)
        word_add(w, 0, 0, &one);
    MPI_Win_fence(0, w->win);
    check(w->rank != 0 || own_words(w)[0] == 1000L * w->ranks, "an accumulate was lost");
    window_free(w);
}

static void windows_over_it_are_mapped(enum flavour flavour)
{
    (void)flavour;
    const size_t sizes[] = {8, 4096, 100000, 70 * MIB, 4096, 8};
    for (int i = 0; i < LENGTH(sizes); i++) {
        size_t lead = i % 2 ? 8 * (size_t)(1 + 600 * world_rank) : 0;
        char *memory = alloc_shareable(lead + sizes[i] + 1);
        memset(memory, 7, lead + sizes[i] + 1);
        for (uint64_t again = 0; again < 2; again++)
            use_and_free(window_over(memory + lead, sizes[i], true), 2 * (uint64_t)i + again + 1);
        check(memory[lead + sizes[i]] == 7 && (!lead || memory[lead - 1] == 7),
              "a byte beside the window has changed");
        MPI_Free_mem(memory);
    }
}

static void windows_over_windows_are_mapped(enum flavour flavour)
{
    struct window *outer = window_make(flavour, 64 * KIB);
    struct window_spec inner = {FLAVOUR_CREATE, .size = 20000, .memory = (char *)outer->base + 4104,
                                .comm = outer->comm, .expect_shareable = true};
    use_and_free(window_make_with(inner), 1);
    check_ring(outer, outer->size, 2);
    window_free(outer);
}

/* For one node. */
static void other_memory_is_not(enum flavour flavour)
{
    (void)flavour;
    char *shareable = alloc_shareable(8 * KIB), *private = test_alloc(8 * KIB);
    test_case("one rank's memory is the C library's");
    use_and_free(window_over(world_rank == 1 ? private : shareable, 8 * KIB, false), 1);

    test_case("a rank with no bytes does not count");
    window_free(window_over(world_rank == 1 ? private : shareable, world_rank == 1 ? 0 : 64, true));

    test_case("a window that the neighbours are not in");
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank / 2, 0, &pair);
    struct window *outer =
        window_make_with((struct window_spec){FLAVOUR_ALLOCATE, .size = 8 * KIB, .comm = pair});
    use_and_free(window_over(outer->base, outer->size, world_ranks == 2), 2);
    window_free(outer);
    MPI_Comm_free(&pair);
    free(private);
    MPI_Free_mem(shareable);
}

static bool clock_stands_still;

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int code = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_stands_still && clock_id == CLOCK_MONOTONIC)
        *tp = (struct timespec){1, 0};
    return code;
}

/* For four ranks of one node. With a coarse clock, two segments are made at the same time. */
static void twin_segments_are_told_apart(enum flavour flavour)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank / 2, 0, &pair);
    clock_stands_still = true;
    struct window *outer =
        window_make_with((struct window_spec){flavour, .size = 28 * KIB, .comm = pair});
    clock_stands_still = false;
    use_and_free(window_over(outer->base, outer->size, false), 1);
    window_free(outer);
    MPI_Comm_free(&pair);
}

static bool child_reaches(char *memory)
{
    *memory = 1;
    pid_t child = fork();
    if (child == 0) {
        *memory = 2;
        _exit(0);
    }
    require(child > 0 && waitpid(child, NULL, 0) == child, "cannot run a child");
    return *memory == 2;
}

static void unasked_it_is_the_c_library(enum flavour flavour)
{
    (void)flavour;
    char *memory = take_unasked(MIB);
    check(!child_reaches(memory), "a child's store has reached its parent");
    use_and_free(window_over(memory, MIB, false), 1);
    free(memory); /* as coarray programs do */
}

static void a_child_shares_it(enum flavour flavour)
{
    (void)flavour;
    char *memory = alloc_shareable(MIB);
    check(child_reaches(memory), "a child has a copy");
    MPI_Free_mem(memory);
}

static long resizes;

__attribute__((visibility("default"))) int ftruncate(int fd, off_t length)
{
    resizes++;
    return (int)syscall(SYS_ftruncate, fd, length);
}

static void freed_blocks_are_used_again(enum flavour flavour)
{
    (void)flavour;
    const size_t sizes[] = {1, 64, 2048, 100000, MIB};
    char *blocks[26];
    for (int i = 0; i < LENGTH(sizes); i++) {
        for (int step = 0; step < 4; step++) {
            long before = resizes;
            for (int b = 0; b < LENGTH(blocks); b++)
                fill_pattern(blocks[b] = alloc_shareable(sizes[i]), sizes[i], (uint64_t)b);
            for (int b = 0; b < LENGTH(blocks); b++) {
                check_pattern(blocks[b], sizes[i], (uint64_t)b);
                MPI_Free_mem(blocks[b]);
            }
            check(!step || resizes == before, "blocks of %zu bytes are mapped anew", sizes[i]);
        }
    }
}

static void check_windows_share_mappings(char *pool)
{
    struct window *windows[200];
    long before = mapping_count();
    for (int i = 0; i < LENGTH(windows); i++)
        windows[i] = window_over(pool + 64 * i, 64, true);
    long added = mapping_count() - before;
    check(added <= LENGTH(windows) + 4 * world_ranks, "%ld mappings were added", added);
    for (int i = 0; i < LENGTH(windows); i++)
        use_and_free(windows[i], (uint64_t)i);
}

/* For one node. Each window has one mapping of its own, for its state. */
static void windows_share_mappings(enum flavour flavour)
{
    (void)flavour;
    char *pool = alloc_shareable(64 * KIB);
    check_windows_share_mappings(pool);
    MPI_Free_mem(pool);
    struct window *outer = window_make(FLAVOUR_ALLOCATE, 64 * KIB);
    check_windows_share_mappings(outer->base);
    window_free(outer);
}

/* For one node. There would be room for the neighbours' memory, but the program may need it. */
static void views_spare_the_address_space(enum flavour flavour)
{
    (void)flavour;
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    size_t size = (size_t)bytes_mapped_named("") & ~(MIB - 1);
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    char *memory = alloc_shareable(size);
    setrlimit(RLIMIT_AS, &(struct rlimit){(size_t)(world_ranks + 2) * size, usual.rlim_max});
    struct window *w =
        window_make_with((struct window_spec){FLAVOUR_CREATE, size, .memory = memory});
    setrlimit(RLIMIT_AS, &usual);
    check_ring(w, 4096, 1);
    window_free(w);
    MPI_Free_mem(memory);
}

static long heap_file_bytes(void)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        char path[32], name[64] = "";
        struct stat file;
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (readlink(path, name, sizeof name - 1) > 0 && strstr(name, "rdmax-heap") &&
            !fstat(descriptor, &file))
            return file.st_blocks * 512;
    }
    test_die(__FILE__, __LINE__, "rdmax has not served MPI_Alloc_mem");
}

static void it_costs_only_what_is_used(enum flavour flavour)
{
    (void)flavour;
    enum {
        MANY = 20000
    };
    char *memory = alloc_shareable(GIB);
    long before = heap_file_bytes(), mappings = mapping_count();
    memset(memory, 1, 100 * MIB);
    check(heap_file_bytes() - before <= 102 * (long)MIB, "untouched pages take memory");
    MPI_Free_mem(memory);
    check(heap_file_bytes() <= before, "freed pages take memory");

    char **blocks = test_alloc(MANY * sizeof *blocks);
    for (int i = 0; i < MANY; i++)
        *(int *)(blocks[i] = alloc_shareable(i % 2 ? 16 : 5000)) = i;
    check(mapping_count() - mappings < MANY / 2, "blocks use up the process's mappings");
    for (int i = 0; i < MANY; i++) {
        check_equal(*(int *)blocks[i], i);
        MPI_Free_mem(blocks[i]);
    }
    check(heap_file_bytes() <= before + (long)MIB, "freed blocks take memory");
    free((void *)blocks);
}

static void limits_leave_it_to_the_c_library(enum flavour flavour)
{
    (void)flavour;
    void *memory;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Info info = info_of("mpool_hints", "mpool=rdmax", NULL);
    check_class(MPI_Alloc_mem((MPI_Aint)1 << 45, info, (void *)&memory), MPI_ERR_NO_MEM);
    MPI_Info_free(&info);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);

    struct rlimit usual, small;
    getrlimit(RLIMIT_FSIZE, &usual);
    small = (struct rlimit){64 * MIB, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    memory = alloc_shareable(100 * MIB);
    setrlimit(RLIMIT_FSIZE, &usual);
    use_and_free(window_over(memory, MIB, false), 1);
    MPI_Free_mem(memory);
}

static void asked_by_the_parameter(enum flavour flavour)
{
    (void)flavour;
    char *memory = take_unasked(MIB);
    use_and_free(window_over(memory, MIB, true), 1);
    MPI_Free_mem(memory);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(windows_over_it_are_mapped, ON_CREATED),
        SCENARIO(windows_over_windows_are_mapped, ON_ALLOCATED | ON_SHARED),
        SCENARIO(unasked_it_is_the_c_library, ON_CREATED),
        SCENARIO(a_child_shares_it, ON_CREATED),
        SCENARIO(freed_blocks_are_used_again, ON_CREATED),
        SCENARIO(windows_share_mappings, ON_CREATED | IF_NAMED),
        SCENARIO(views_spare_the_address_space, ON_CREATED | IF_NAMED),
        SCENARIO(it_costs_only_what_is_used, ON_CREATED),
        SCENARIO(other_memory_is_not, ON_CREATED | IF_NAMED),
        SCENARIO(limits_leave_it_to_the_c_library, ON_CREATED | IF_NAMED),
        SCENARIO(twin_segments_are_told_apart, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(asked_by_the_parameter, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    char *kept = alloc_shareable(MIB);
    fill_pattern(kept, MIB, 9);
    int status = test_run(argc, argv, scenarios, LENGTH(scenarios));
    /* Programs do read such memory after MPI_Finalize. */
    return status || !check_pattern(kept, MIB, 9);
}
