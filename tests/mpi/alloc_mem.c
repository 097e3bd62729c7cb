/* Memory from MPI_Alloc_mem: windows over it, or over a part of another window, are mapped; and to
 * the program it behaves as the C library's does. */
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

static char *take(size_t size)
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
        char *memory = take(lead + sizes[i] + 1);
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
    char *shareable = take(8 * KIB), *private = test_alloc(8 * KIB);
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

static void a_child_gets_a_copy(enum flavour flavour)
{
    (void)flavour;
    const size_t size = 3 * MIB, hole = MIB;
    char *memory = take(size), word = 0;
    int to_child[2], status = -1;
    fill_pattern(memory, hole, 1);
    fill_pattern(memory + 2 * hole, hole, 2);
    require(!pipe(to_child), "cannot make a pipe");
    pid_t child = fork();
    if (child == 0) {
        bool same = read(to_child[0], &word, 1) == 1 && check_pattern(memory, hole, 1) &&
                    check_pattern(memory + 2 * hole, hole, 2);
        memset(memory, 0, size);
        _exit(!same);
    }
    fill_pattern(memory, size, 3);
    require(child > 0 && write(to_child[1], &word, 1) == 1, "cannot start a child");
    waitpid(child, &status, 0);
    check(status == 0, "the child saw its parent's later stores");
    check_pattern(memory, size, 3);
    close(to_child[0]);
    close(to_child[1]);
    use_and_free(window_over(memory, size, true), 4);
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
    char *memory = take(GIB);
    long before = heap_file_bytes(), mappings = mapping_count();
    memset(memory, 1, 100 * MIB);
    check(heap_file_bytes() - before <= 102 * (long)MIB, "untouched pages take memory");
    MPI_Free_mem(memory);
    check(heap_file_bytes() <= before, "freed pages take memory");

    char **blocks = test_alloc(MANY * sizeof *blocks);
    for (int i = 0; i < MANY; i++)
        *(int *)(blocks[i] = take(i % 2 ? 16 : 5000)) = i;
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
    check_class(MPI_Alloc_mem((MPI_Aint)1 << 45, MPI_INFO_NULL, (void *)&memory), MPI_ERR_NO_MEM);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);

    struct rlimit usual, small;
    getrlimit(RLIMIT_FSIZE, &usual);
    small = (struct rlimit){64 * MIB, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    memory = take(100 * MIB);
    setrlimit(RLIMIT_FSIZE, &usual);
    use_and_free(window_over(memory, MIB, false), 1);
    MPI_Free_mem(memory);
}

static void switched_off(enum flavour flavour)
{
    (void)flavour;
    char *memory = take(MIB);
    use_and_free(window_over(memory, MIB, false), 1);
    MPI_Free_mem(memory);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(windows_over_it_are_mapped, ON_CREATED),
        SCENARIO(windows_over_windows_are_mapped, ON_ALLOCATED | ON_SHARED),
        SCENARIO(a_child_gets_a_copy, ON_CREATED),
        SCENARIO(it_costs_only_what_is_used, ON_CREATED),
        SCENARIO(other_memory_is_not, ON_CREATED | IF_NAMED),
        SCENARIO(limits_leave_it_to_the_c_library, ON_CREATED | IF_NAMED),
        SCENARIO(twin_segments_are_told_apart, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(switched_off, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    char *kept = take(MIB);
    fill_pattern(kept, MIB, 9);
    int status = test_run(argc, argv, scenarios, LENGTH(scenarios));
    /* Programs do read such memory after MPI_Finalize. */
    return status || !check_pattern(kept, MIB, 9);
}
