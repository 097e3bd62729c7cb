#include "window/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "host/progress.h"

/* Above this size it is worth asking first, rather than fill the file system and then fail. */
enum {
    LARGE_SEGMENT = 1 << 20
};

size_t rx_page_size(void)
{
    return (size_t)getpagesize();
}

/* With no descriptor the memory is private. */
static int map(rx_segment *segment, size_t size, size_t alignment, int descriptor)
{
    const int access = PROT_READ | PROT_WRITE;
    int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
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

int rx_segment_private(rx_segment *segment, size_t size, size_t alignment)
{
    return map(segment, size, alignment, -1);
}

static void path_of(char path[PATH_MAX], const char *directory, rx_segment_key key)
{
    if (key.descriptor >= 0)
        (void)snprintf(path, PATH_MAX, "/proc/%d/fd/%d", key.pid, key.descriptor);
    else
        (void)snprintf(path, PATH_MAX, "%s/rdmax.%d.%lx", directory, key.pid, key.serial);
}

static int reserve(int descriptor, size_t size)
{
    struct statvfs space;
    if (size > LARGE_SEGMENT && !fstatvfs(descriptor, &space) && space.f_blocks &&
        size / space.f_frsize > space.f_bavail)
        return ENOSPC;
    int error;
    do {
        error = posix_fallocate(descriptor, 0, (off_t)size);
    } while (error == EINTR);
    return error;
}

static int open_file(rx_segment_key *key, const char *directory, bool named)
{
    const int flags = O_RDWR | O_CLOEXEC, mode = S_IRUSR | S_IWUSR;
    *key = (rx_segment_key){getpid(), -1, 0, rx_nanoseconds()};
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
    int descriptor = open_file(&segment->key, shape.directory, named);
    if (descriptor < 0)
        return errno;
    segment->offered = true;

    struct stat file;
    int error = fstat(descriptor, &file) ? errno : 0;
    if (!error) {
        segment->key.inode = file.st_ino;
        error = reserve(descriptor, rx_round_up(shape.size, rx_page_size()));
    }
    if (!error)
        error = map(segment, shape.size, shape.alignment, descriptor);
    if (segment->key.descriptor < 0)
        close(descriptor);
    if (error)
        rx_segment_seal(segment, shape.directory);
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
    if (!S_ISREG(file.st_mode) || file.st_ino != key.inode || (size_t)file.st_size < shape.size)
        return ESTALE;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = map(segment, shape.size, shape.alignment, descriptor);
    close(descriptor);
    return error;
}

void rx_segment_seal(rx_segment *segment, const char *directory)
{
    if (!segment->offered)
        return;
    segment->offered = false;
    if (segment->key.descriptor >= 0) {
        close(segment->key.descriptor);
        return;
    }
    char path[PATH_MAX];
    path_of(path, directory, segment->key);
    unlink(path);
}

void rx_segment_release(rx_segment *segment)
{
    if (segment->memory)
        munmap(segment->memory, segment->size);
    segment->memory = NULL;
}
