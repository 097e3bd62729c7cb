/* When one rank cannot take part, every rank gets an error and nothing is left behind.
 * failed_creation.sh checks the message. */
#include "support/scenario.h"
#include "support/usage.h"

#include <sys/resource.h>
#include <unistd.h>

/* A limit of zero would do more than refuse new descriptors: poll would refuse the old ones. */
static rlim_t lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    require(fd >= 0, "no descriptor is free");
    close(fd);
    return (rlim_t)fd;
}

static void check_fails_everywhere(struct window_spec spec, bool no_descriptors)
{
    struct rlimit usual, none;
    int code;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    window_free(window_make(FLAVOUR_ALLOCATE, 8));
    MPI_Barrier(MPI_COMM_WORLD);
    long entries = shm_entries(), mappings = mappings_named("/dev/shm/");
    long descriptors = descriptor_count();
    MPI_Barrier(MPI_COMM_WORLD);

    getrlimit(RLIMIT_NOFILE, &usual);
    none = (struct rlimit){lowest_free_descriptor(), usual.rlim_max};
    require(setrlimit(RLIMIT_NOFILE, no_descriptors ? &none : &usual) == 0, "cannot set a limit");
    struct window *w = window_try(spec, &code);
    setrlimit(RLIMIT_NOFILE, &usual);
    require(!w, "creation succeeded");

    MPI_Barrier(MPI_COMM_WORLD);
    check_equal(shm_entries(), entries);
    check_equal(mappings_named("/dev/shm/"), mappings);
    check_equal(descriptor_count(), descriptors);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void check_next_window_works(enum flavour flavour)
{
    struct window *w = window_make(flavour, 4096);
    check_ring(w, w->size, 1);
    window_free(w);
}

static void one_rank_asks_too_much(enum flavour flavour)
{
    size_t size = world_rank == world_ranks - 1 ? (size_t)1 << 56 : 4096;
    check_fails_everywhere((struct window_spec){.flavour = flavour, .size = size}, false);
    check_next_window_works(flavour);
}

static void sizes_overflow_together(enum flavour flavour)
{
    require(world_ranks == 4, "the sizes add up to 2^64 with four ranks");
    check_fails_everywhere((struct window_spec){.flavour = flavour, .size = (size_t)1 << 62},
                           false);
    check_next_window_works(flavour);
}

static void leader_has_no_descriptor(enum flavour flavour)
{
    check_fails_everywhere((struct window_spec){.flavour = flavour, .size = 64}, world_rank == 0);
    check_next_window_works(flavour);
}

static void follower_has_no_descriptor(enum flavour flavour)
{
    check_fails_everywhere((struct window_spec){.flavour = flavour, .size = 64}, world_rank == 1);
    check_next_window_works(flavour);
}

/* Run with the mapped route alone, which cannot reach a created window. */
static void no_route_is_left(enum flavour flavour)
{
    check_fails_everywhere((struct window_spec){.flavour = flavour, .size = 64}, false);
    check_next_window_works(FLAVOUR_ALLOCATE);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(one_rank_asks_too_much, ON_ALLOCATED | ON_SHARED),
        SCENARIO(sizes_overflow_together, ON_ALLOCATED | ON_SHARED),
        SCENARIO(leader_has_no_descriptor, ON_ALL),
        SCENARIO(follower_has_no_descriptor, ON_ALL),
        SCENARIO(no_route_is_left, ON_CREATED | ON_DYNAMIC | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
