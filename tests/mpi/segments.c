/* A node's ranks share one segment, private to the user, with no name once the window exists. Its
 * pages go to whoever touches them first, or if they are reserved never exceed /dev/shm. */
#include "support/scenario.h"
#include "support/usage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static atomic_bool watching;
static struct stat last_mapped;
static int files_mapped;

/* A segment is unlinked at once, so its mode can only be seen while it is being mapped. */
__attribute__((visibility("default"))) void *mmap(void *addr, size_t len, int prot, int flags,
                                                  int fd, off_t offset)
{
    struct stat file;
    if (watching && (flags & MAP_SHARED) && fd >= 0 && fstat(fd, &file) == 0) {
        files_mapped += file.st_ino != last_mapped.st_ino;
        last_mapped = file;
    }
    return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

static size_t reserved_bytes;

__attribute__((visibility("default"))) int posix_fallocate(int fd, off_t offset, off_t len)
{
    reserved_bytes += (size_t)len;
    return syscall(SYS_fallocate, fd, 0, offset, len) ? errno : 0;
}

static void check_one_for_each_node(const struct window *w)
{
    uint64_t inodes[64], own = last_mapped.st_ino;
    require(w->ranks <= LENGTH(inodes), "too many ranks");
    MPI_Allgather(&own, 1, MPI_UINT64_T, inodes, 1, MPI_UINT64_T, w->comm);
    for (int rank = 0; rank < w->ranks; rank++)
        check((inodes[rank] == own) == window_is_near(w, rank),
              "rank %d maps inode %llu, and I %llu", rank, (unsigned long long)inodes[rank],
              (unsigned long long)own);
}

static void one_private_segment(enum flavour flavour)
{
    window_free(window_make(flavour, 8)); /* by now the BTLs have mapped theirs */
    MPI_Barrier(MPI_COMM_WORLD);
    long entries = shm_entries();
    MPI_Barrier(MPI_COMM_WORLD);
    mode_t usual = umask(0);
    files_mapped = 0;
    last_mapped.st_ino = 0;
    watching = true;
    struct window *w = window_make(flavour, 10000);
    watching = false;
    umask(usual);

    require(check_equal(files_mapped, 1), "the window does not have one segment");
    check((last_mapped.st_mode & 07777) == 0600, "the mode is %o", last_mapped.st_mode & 07777);
    check_equal(last_mapped.st_uid, geteuid());
    check_one_for_each_node(w);
    MPI_Barrier(MPI_COMM_WORLD);
    check_equal(shm_entries(), entries);
    check_ring(w, w->size, 1);
    window_free(w);
}

/* A window like one that was freed maps nothing, and its fences start afresh. */
static void small_segments_are_reused(enum flavour flavour)
{
    for (int round = 0; round < 3; round++) {
        files_mapped = 0;
        watching = round > 0;
        struct window *w = window_make(flavour, 5000);
        watching = false;
        check_equal(files_mapped, 0);
        check_ring(w, w->size, 1 + round);
        window_free(w);
    }
}

static void touch_everything(const struct window *w)
{
    memset(w->base, 1, w->size);
    check_ring(w, w->size, 2);
}

static struct window *make_private(enum flavour flavour, size_t size)
{
    return window_make_with((struct window_spec){flavour, size, .expect_private = true});
}

static void check_fails(enum flavour flavour, size_t size)
{
    int code;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(!window_try((struct window_spec){flavour, size, .untouched = true}, &code),
            "a window of %zu bytes was made", size);
}

/* For two ranks. The limit falls on rank 0, which makes the segment, or on rank 1. */
static void with_limit(enum flavour flavour, int resource, rlim_t value, int rank)
{
    struct rlimit usual;
    getrlimit(resource, &usual);
    if (world_rank == rank)
        require(!setrlimit(resource, &(struct rlimit){value, usual.rlim_max}), "cannot limit");
    struct window *w = NULL;
    if (flavour == FLAVOUR_SHARED)
        check_fails(flavour, 192 * MIB);
    else
        w = make_private(flavour, 192 * MIB);
    setrlimit(resource, &usual);
    if (!w)
        return;
    check_ring(w, MIB, 1);
    window_free(w);
}

static void under_a_limit_on_file_size(enum flavour flavour)
{
    with_limit(flavour, RLIMIT_FSIZE, 256 * MIB, 0);
}

static void under_a_limit_on_address_space(enum flavour flavour)
{
    for (int rank = 1; rank >= 0; rank--)
        with_limit(flavour, RLIMIT_AS, (rlim_t)bytes_mapped_named("") + 300 * MIB, rank);
}

static void more_than_the_machine_fails(enum flavour flavour)
{
    struct sysinfo machine;
    sysinfo(&machine);
    check_fails(flavour, world_rank == 1
                             ? 2 * (machine.totalram + machine.totalswap) * machine.mem_unit
                             : 8);
}

/* The next four need a /dev/shm of 64 MiB and two ranks, and all but the first reserved pages. */
static void a_small_shm_does_not_matter(enum flavour flavour)
{
    struct window *w = window_make(flavour, 48 * MIB);
    touch_everything(w);
    window_free(w);
}

static void too_large_falls_back(enum flavour flavour)
{
    struct window *w = make_private(flavour, 48 * MIB);
    touch_everything(w);
    window_free(w);
}

static void too_large_fails(enum flavour flavour)
{
    check_fails(flavour, 48 * MIB);
    struct window *w = window_make(flavour, 16 * MIB);
    touch_everything(w);
    window_free(w);
}

/* Either would fit alone. Unless the first reserves its pages, touching both raises SIGBUS. */
static void two_do_not_fit(enum flavour flavour)
{
    struct window_spec spec = {.flavour = flavour, .size = 20 * MIB, .untouched = true};
    MPI_Barrier(MPI_COMM_WORLD);
    struct window *first = window_make_with(spec);
    spec.expect_private = true;
    struct window *second = window_make_with(spec);
    touch_everything(second);
    touch_everything(first);
    window_free(first);
    window_free(second);
}

/* What all ranks have taken of /dev/shm, once all are here. */
static long taken(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    long bytes = shm_bytes();
    MPI_Barrier(MPI_COMM_WORLD);
    return bytes;
}

static struct window *untouched(enum flavour flavour, size_t size, const char *key,
                                const char *value)
{
    struct window_spec spec = {flavour, size, .untouched = true, .info = info_of(key, value, NULL)};
    struct window *w = window_make_with(spec);
    MPI_Info_free(&spec.info);
    return w;
}

static long mapped_pages(const char *start, size_t size)
{
    const long page = sysconf(_SC_PAGESIZE);
    long count = 0;
    int map = open("/proc/self/pagemap", O_RDONLY);
    for (const char *at = start; at < start + size; at += page) {
        uint64_t entry = 0;
        require(pread(map, &entry, sizeof entry, (off_t)((uintptr_t)at / page * sizeof entry)) > 0,
                "cannot read the page map");
        count += (long)(entry >> 63);
    }
    close(map);
    return count;
}

static long resident_pages(void *start, size_t size)
{
    size_t pages = size / (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *resident = test_alloc(pages);
    long count = 0;
    require(!mincore(start, size, resident), "cannot ask which pages exist");
    for (size_t page = 0; page < pages; page++)
        count += resident[page] & 1;
    free(resident);
    return count;
}

/* Linux places a page in the NUMA domain of the process that first has it. */
static void creation_places_no_page(enum flavour flavour)
{
    const size_t size = 32 * MIB;
    struct window *w =
        window_make_with((struct window_spec){flavour, world_rank ? 0 : size, .untouched = true});
    check_info(w->win, "rdmax_reserve_memory", "false");
    MPI_Aint whole;
    int unit;
    char *table;
    MPI_Win_shared_query(w->win, 0, &whole, &unit, &table);
    check_equal(resident_pages(table, size), 0);
    window_barrier(w);
    if (w->rank == 1)
        memset(table, 1, size / 2);
    window_barrier(w);
    check_equal(resident_pages(table, size / 2) * sysconf(_SC_PAGESIZE), size / 2);
    window_free(w);
}

/* The next two need reserved pages. */
static void each_rank_places_its_own_pages(enum flavour flavour)
{
    reserved_bytes = 0;
    struct window *w = untouched(flavour, 2 * MIB, "alloc_shared_noncontig", "true");
    MPI_Aint size;
    int unit;
    char *neighbours;
    MPI_Win_shared_query(w->win, w->next, &size, &unit, &neighbours);
    check_equal(mapped_pages(w->base, w->size) * sysconf(_SC_PAGESIZE), w->size);
    check_equal(mapped_pages(neighbours, (size_t)size), 0);
    check_equal(reserved_bytes / MIB, w->size / MIB);
    window_free(w);
}

static void padding_takes_no_memory(enum flavour flavour)
{
    long before = taken();
    struct window *w = untouched(flavour, 64, "mpi_minimum_memory_alignment", "67108864");
    check(taken() - before < (long)MIB, "the window takes %ld bytes", shm_bytes() - before);
    check_ring(w, w->size, 1);
    window_free(w);
}

/* The rest need a /dev/shm of 64 MiB, and reserved pages. */
static void a_heap_that_reserves_nothing(enum flavour flavour)
{
    long before = taken();
    struct window *w = untouched(flavour, 1024 * GIB, "rdmax_reserve_memory", "false");
    check_info(w->win, "rdmax_reserve_memory", "false");
    check_ring(w, 100000, 1);
    check(taken() - before < 2 * (long)MIB, "the window takes %ld bytes", shm_bytes() - before);
    window_free(w);
}

/* Windows go on being made after /dev/shm is as full as they may make it. */
static void the_host_keeps_its_room(enum flavour flavour)
{
    enum {
        WINDOWS = 300,
        BLOCK = 2048
    };
    static MPI_Win windows[WINDOWS];
    char *base;
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_allocate(64 * KIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &windows[i]);
        memset(base, 1, 64 * KIB);
    }
    check_info(windows[0], "rdmax_routes", "mapped");
    check_info(windows[WINDOWS - 1], "rdmax_routes", "mapped,single-copy");
    check(64 * (long)MIB - taken() > 3 * (long)MIB * world_ranks, "%ld bytes are taken",
          shm_bytes());
    struct window *w =
        window_make_with((struct window_spec){flavour, 64 * KIB, .expect_private = true});
    check_ring(w, w->size, 1);
    window_free(w);
    char *blocks = test_alloc((size_t)world_ranks * BLOCK);
    for (int i = 0; i < 20; i++)
        MPI_Alltoall(MPI_IN_PLACE, 0, MPI_CHAR, blocks, BLOCK, MPI_CHAR, MPI_COMM_WORLD);
    free(blocks);
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&windows[i]);
}

static void a_small_window_is_small(enum flavour flavour)
{
    struct window *windows[50];
    window_free(window_make(flavour, 8));
    long before = taken();
    for (int i = 0; i < LENGTH(windows); i++)
        windows[i] = window_make(flavour, 64);
    long each = (taken() - before) / LENGTH(windows) / world_ranks;
    check(each <= 8 * (long)KIB, "%ld bytes for each rank and window", each);
    for (int i = 0; i < LENGTH(windows); i++)
        window_free(windows[i]);
}

/* For two ranks and 8 MiB, of which the host keeps half: the spares take what the window needs. */
static void spares_make_way(enum flavour flavour)
{
    for (size_t i = 0; i < 4; i++)
        window_free(window_make(flavour, 256 * KIB - i * 8 * KIB));
    struct window *w = window_make(flavour, 3 * MIB / 2);
    touch_everything(w);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(one_private_segment, ON_ALL),
        SCENARIO(small_segments_are_reused, ON_ALL | IF_NAMED),
        SCENARIO(creation_places_no_page, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(under_a_limit_on_file_size, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(under_a_limit_on_address_space, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(more_than_the_machine_fails, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(a_small_shm_does_not_matter, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(too_large_falls_back, ON_ALLOCATED | IF_NAMED),
        SCENARIO(too_large_fails, ON_SHARED | IF_NAMED),
        SCENARIO(two_do_not_fit, ON_ALLOCATED | IF_NAMED),
        SCENARIO(each_rank_places_its_own_pages, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(padding_takes_no_memory, ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_heap_that_reserves_nothing, ON_ALLOCATED | ON_SHARED | IF_NAMED),
        SCENARIO(the_host_keeps_its_room, ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_small_window_is_small, ON_ALL | IF_NAMED),
        SCENARIO(spares_make_way, ON_ALLOCATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
