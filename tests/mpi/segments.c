/* A node's ranks share one segment, private to the user, with no name once the window exists, and
 * never larger than /dev/shm can back. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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

/* The next three need a /dev/shm of 64 MiB and two ranks. */
static void too_large_falls_back(enum flavour flavour)
{
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = 48 * MIB, .expect_private = true});
    touch_everything(w);
    window_free(w);
}

static void too_large_fails(enum flavour flavour)
{
    int code;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(!window_try((struct window_spec){.flavour = flavour, .size = 48 * MIB}, &code),
            "a shared window is larger than /dev/shm");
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

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(one_private_segment, ON_ALL),
        SCENARIO(small_segments_are_reused, ON_ALL | IF_NAMED),
        SCENARIO(too_large_falls_back, ON_ALLOCATED | IF_NAMED),
        SCENARIO(too_large_fails, ON_SHARED | IF_NAMED),
        SCENARIO(two_do_not_fit, ON_ALLOCATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
