/* When one rank cannot take part, every rank gets an error and nothing is left behind.
 * failed_creation.sh checks the message. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

struct holdings {
    long entries, mappings, descriptors;
};

/* Set for creations that ask for too much, and so get as far as trying private memory. */
static bool opens_inbox;
static long hosts_mappings;

static struct holdings holdings_now(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    long segments = mappings_named("/dev/shm/") + mappings_named("memfd:rdmax");
    struct holdings now = {shm_entries(), segments, descriptor_count()};
    MPI_Barrier(MPI_COMM_WORLD);
    return now;
}

/* A first window that uses single-copy, and a word with every rank, make the host and rdmax open
 * whatever they keep. */
static struct holdings holdings_before(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    window_free(window_make(FLAVOUR_SHARED, 8));
    if (opens_inbox)
        window_free(window_make(FLAVOUR_CREATE, 8));
    greet_everyone(MPI_COMM_WORLD);
    return holdings_now();
}

static void check_nothing_is_left(struct holdings before)
{
    struct holdings now = holdings_now();
    check_equal(now.entries, before.entries);
    /* Kept segments are given back where they may be what takes the room, as they always may in a
     * file system. Each rank's inbox is then all that is left. */
    if (opens_inbox && !getenv("OMPI_MCA_osc_rdmax_reserve_memory"))
        check(now.mappings <= before.mappings, "%ld mappings are left",
              now.mappings - before.mappings);
    else
        check_equal(now.mappings, opens_inbox ? hosts_mappings + world_ranks : before.mappings);
    check_equal(now.descriptors, before.descriptors);
}

/* A limit of zero would do more than refuse new descriptors: poll would refuse the old ones. */
static rlim_t lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    require(fd >= 0, "no descriptor is free");
    close(fd);
    return (rlim_t)fd;
}

static struct window *try_without_descriptors(struct window_spec spec, int starved_rank)
{
    struct rlimit usual;
    int code;
    getrlimit(RLIMIT_NOFILE, &usual);
    struct rlimit none = {lowest_free_descriptor(), usual.rlim_max};
    if (world_rank == starved_rank)
        require(setrlimit(RLIMIT_NOFILE, &none) == 0, "cannot set a limit");
    struct window *w = window_try(spec, &code);
    setrlimit(RLIMIT_NOFILE, &usual);
    return w;
}

static void check_fails_everywhere(enum flavour flavour, size_t size)
{
    struct holdings before = holdings_before();
    int code;
    require(!window_try((struct window_spec){.flavour = flavour, .size = size}, &code),
            "creation succeeded");
    check_nothing_is_left(before);
}

static void check_too_much_fails(enum flavour flavour, size_t size)
{
    opens_inbox = true;
    check_fails_everywhere(flavour, size);
    opens_inbox = false;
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
    check_too_much_fails(flavour, size);
    check_next_window_works(flavour);
}

static void sizes_overflow_together(enum flavour flavour)
{
    require(world_ranks == 4, "the sizes add up to 2^64 with four ranks");
    check_too_much_fails(flavour, (size_t)1 << 62);
    check_next_window_works(flavour);
}

/* Rank 0 cannot make the segment, and then rank 1 cannot attach it. */
static void no_descriptor_fails(enum flavour flavour)
{
    for (int starved = 0; starved < 2; starved++) {
        struct holdings before = holdings_before();
        require(
            !try_without_descriptors((struct window_spec){.flavour = flavour, .size = 64}, starved),
            "creation succeeded");
        check_nothing_is_left(before);
        check_next_window_works(flavour);
    }
}

/* Only a shared window cannot do without a segment. */
static void no_descriptor_falls_back(enum flavour flavour)
{
    struct window_spec spec = {.flavour = flavour, .size = 64, .expect_apart = true};
    for (int starved = 0; starved < 2; starved++) {
        struct holdings before = holdings_before();
        struct window *w = try_without_descriptors(spec, starved);
        require(w, "creation failed");
        check_ring(w, w->size, 2);
        window_free(w);
        check_nothing_is_left(before);
        check_next_window_works(flavour);
    }
}

/* Run with settings that leave the mapped route alone, which cannot reach a created window. */
static void no_route_is_left(enum flavour flavour)
{
    check_fails_everywhere(flavour, 64);
    check_next_window_works(FLAVOUR_ALLOCATE);
}

static void shared_across_nodes(enum flavour flavour)
{
    window_free(window_make(FLAVOUR_ALLOCATE, 8)); /* the first across nodes opens our sockets */
    struct holdings before = holdings_before();
    MPI_Win win;
    void *base;
    check_class(MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                MPI_ERR_RMA_SHARED);
    check_nothing_is_left(before);
    check_next_window_works(flavour);
}

/* Only the last rank asks for it. */
static void alignment_hint_is_no_power_of_two(enum flavour flavour)
{
    struct holdings before = holdings_before();
    const char *alignment = world_rank == world_ranks - 1 ? "3000" : "4096";
    struct window_spec spec = {.flavour = flavour, .size = 64};
    int code;
    spec.info = info_of("mpi_minimum_memory_alignment", alignment, NULL);
    require(!window_try(spec, &code), "creation succeeded");
    MPI_Info_free(&spec.info);
    check_nothing_is_left(before);
    check_next_window_works(flavour);
}

static void alignment_parameter_is_no_power_of_two(enum flavour flavour)
{
    int code;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(!window_try((struct window_spec){.flavour = flavour, .size = 64}, &code),
            "creation succeeded");
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(one_rank_asks_too_much, ON_ALLOCATED | ON_SHARED),
        SCENARIO(sizes_overflow_together, ON_ALLOCATED | ON_SHARED),
        SCENARIO(no_descriptor_fails, ON_SHARED),
        SCENARIO(no_descriptor_falls_back, (ON_ALL & ~ON_SHARED) | IF_NAMED),
        SCENARIO(no_route_is_left, ON_CREATED | ON_DYNAMIC | IF_NAMED),
        SCENARIO(shared_across_nodes, ON_SHARED | IF_NAMED),
        SCENARIO(alignment_hint_is_no_power_of_two, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(alignment_parameter_is_no_power_of_two, ON_ALLOCATED | ON_SHARED | IF_NAMED),
    };
    test_start(&argc, &argv);
    greet_everyone(MPI_COMM_WORLD);
    hosts_mappings = holdings_now().mappings;
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
