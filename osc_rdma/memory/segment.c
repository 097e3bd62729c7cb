#include "memory/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "host/job.h"

/* From Linux 5.14. Before it the call fails, and pages are mapped at their first use. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

size_t rx_page_size(void)
{
    return (size_t)getpagesize();
}

bool rx_machine_has(uint64_t bytes)
{
    static rx_word total;
    struct sysinfo machine;
    if (bytes > total && !sysinfo(&machine))
        total = ((uint64_t)machine.totalram + machine.totalswap) * machine.mem_unit;
    return bytes <= total;
}

int rx_file_resize(int descriptor, uint64_t size)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
        return EFBIG;
    return ftruncate(descriptor, (off_t)size) ? errno : 0;
}

uint64_t rx_file_identity(const struct stat *file)
{
    return rx_hash(0, &file->st_dev, sizeof file->st_dev) ^ file->st_ino;
}

/* This futex operation adds zero to the word, atomically. On read-only memory it gives an error in
 * place of a signal. */
bool rx_memory_is_read_only(uint64_t address)
{
    uint32_t nobody_waits = 0;
    return syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, NULL,
                   rx_round_down(address, sizeof(uint32_t)),
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0 &&
           errno == EFAULT;
}

static int map(rx_segment *segment, size_t size, size_t alignment, int flags, int descriptor)
{
    const int access = PROT_READ | PROT_WRITE;
    size_t slack = alignment > rx_page_size() ? alignment : 0;
    size = rx_round_up(size, rx_page_size());

    char *area = NULL, *start = NULL;
    if (slack) {
        area = mmap(NULL, size + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (area == MAP_FAILED)
            return errno;
        start = rx_pointer(rx_round_up(rx_address(area), alignment));
        if (start != area)
            munmap(area, (size_t)(start - area));
        munmap(start + size, slack - (size_t)(start - area));
        flags |= MAP_FIXED;
    }
    void *memory = mmap(start, size, access, flags, descriptor, 0);
    if (memory == MAP_FAILED) {
        int error = errno;
        if (start)
            munmap(start, size);
        return error;
    }
    segment->memory = memory;
    segment->size = size;
    return 0;
}

bool rx_segments_can_be_aliased;

int rx_segment_private(rx_segment *segment, size_t size, size_t alignment, bool sparse)
{
    if (!sparse && !rx_machine_has(size))
        return E2BIG;
    int sharing = rx_segments_can_be_aliased ? MAP_SHARED : MAP_PRIVATE;
    return map(segment, size, alignment, sharing | MAP_ANONYMOUS | (sparse ? MAP_NORESERVE : 0),
               -1);
}

static void path_of(char path[PATH_MAX], const char *directory, rx_segment_key key)
{
    if (key.descriptor >= 0)
        (void)snprintf(path, PATH_MAX, "/proc/%d/fd/%d", key.pid, key.descriptor);
    else
        (void)snprintf(path, PATH_MAX, "%s/rdmax.%d.%lx", directory, key.pid, key.identity);
}

/* Leaves room for Open MPI's own files. They get at most half of a small file system, or no window
 * would fit in a container's. */
static bool has_room(int descriptor, rx_segment_shape shape)
{
    struct statvfs space;
    if (fstatvfs(descriptor, &space) || !space.f_blocks)
        return true;
    uint64_t hosts = rx_min(rx_ompi_shared_bytes(), space.f_blocks * space.f_frsize / 2);
    return shape.needed + (shape.last_resort ? hosts / 4 : hosts) <=
           space.f_bavail * space.f_frsize;
}

static int open_file(rx_segment_key *key, const char *directory, bool named)
{
    const int flags = O_RDWR | O_CLOEXEC, mode = S_IRUSR | S_IWUSR;
    *key = (rx_segment_key){getpid(), -1, 0, rx_new_identity()};
    if (!directory) {
        key->descriptor = memfd_create("rdmax", MFD_CLOEXEC);
        if (key->descriptor >= 0)
            fchmod(key->descriptor, (mode_t)mode);
        return key->descriptor;
    }
    if (!named)
        key->descriptor = open(directory, flags | O_TMPFILE | O_EXCL, mode);
    if (key->descriptor >= 0)
        return key->descriptor;
    char path[PATH_MAX];
    path_of(path, directory, *key);
    return open(path, flags | O_CREAT | O_EXCL, mode);
}

int rx_segment_create(rx_segment *segment, rx_segment_shape shape, bool named)
{
    if (!shape.directory && !rx_machine_has(shape.needed))
        return E2BIG;
    int descriptor = segment->descriptor = open_file(&segment->key, shape.directory, named);
    if (descriptor < 0)
        return errno;
    segment->open = true;
    segment->has_name = segment->key.descriptor < 0;

    struct stat file;
    int error = shape.directory && !has_room(descriptor, shape)
                    ? ENOSPC
                    : rx_file_resize(descriptor, rx_round_up(shape.size, rx_page_size()));
    if (!error && fstat(descriptor, &file))
        error = errno;
    else if (!error)
        segment->key.file = rx_file_identity(&file);
    if (!error)
        error = map(segment, shape.size, shape.alignment, MAP_SHARED, descriptor);
    if (error)
        rx_segment_seal(segment, shape.directory);
    return error;
}

int rx_segment_reserve(const rx_segment *segment, uint64_t offset, uint64_t size)
{
    uint64_t start = rx_round_down(offset, rx_page_size());
    uint64_t length = rx_round_up(offset + size, rx_page_size()) - start;
    if (!size)
        return 0;
    /* Where the file system lacks fallocate, the C library writes zeros in its place. That is
     * harmless, since no data is there before set-up ends. */
    int error;
    do {
        error = posix_fallocate(segment->descriptor, (off_t)start, (off_t)length);
    } while (error == EINTR);
    if (!error)
        madvise(segment->memory + start, length, MADV_POPULATE_WRITE);
    return error;
}

int rx_segment_attach(rx_segment *segment, rx_segment_shape shape, rx_segment_key key)
{
    char path[PATH_MAX];
    path_of(path, shape.directory, key);

    /* In another pid namespace the path may lead to somebody else's file: look before opening. */
    struct stat file;
    if (stat(path, &file))
        return errno;
    if (!S_ISREG(file.st_mode) || rx_file_identity(&file) != key.file ||
        (size_t)file.st_size < shape.size)
        return ESTALE;
    segment->descriptor = open(path, O_RDWR | O_CLOEXEC);
    segment->open = segment->descriptor >= 0;
    if (!segment->open)
        return errno;
    segment->key = key;
    return map(segment, shape.size, shape.alignment, MAP_SHARED, segment->descriptor);
}

void rx_segment_seal(rx_segment *segment, const char *directory)
{
    if (segment->open)
        close(segment->descriptor);
    if (segment->has_name) {
        char path[PATH_MAX];
        path_of(path, directory, segment->key);
        unlink(path);
    }
    segment->open = segment->has_name = false;
}

void rx_segment_release(rx_segment *segment)
{
    if (segment->memory)
        munmap(segment->memory, segment->size);
    segment->memory = NULL;
}
