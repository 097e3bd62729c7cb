#include "memory/views.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/debug.h"
#include "memory/segment.h"

enum {
    GRAIN = 1 << 20, /* views start and end on multiples of this in their file */
    BUCKETS = 256,
    /* Views take a bounded share of the process's mappings, and of any limit on its address
     * space. */
    MOST_VIEWS = 8192,
    ADDRESS_SPACE_SHARE = 4,
    /* Few unused views are kept, since each keeps its pages alive if their owner ends without
     * freeing them. */
    MOST_UNUSED = 256,
    LARGEST_UNUSED = 8 << 20
};

struct rx_view {
    rx_view *next;
    uint64_t file, start, size; /* as in a share key, and rounded to the grain */
    bool of_segment;
    unsigned users;
    void *mapping;
};

static struct {
    pthread_mutex_t mutex;
    rx_view *buckets[BUCKETS];
    unsigned count, unused;
    uint64_t bytes;
} views = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* The link to the view of the same range, or the end of its bucket. */
static rx_view **link_to(const rx_view *wanted)
{
    uint64_t name[] = {wanted->file, wanted->start};
    rx_view **link = &views.buckets[rx_hash(0, name, sizeof name) % BUCKETS];
    while (*link && ((*link)->file != wanted->file || (*link)->start != wanted->start ||
                     (*link)->size != wanted->size || (*link)->of_segment != wanted->of_segment))
        link = &(*link)->next;
    return link;
}

static void delete_view(rx_view **link)
{
    rx_view *view = *link;
    *link = view->next;
    munmap(view->mapping, view->size);
    views.count--;
    views.unused--;
    views.bytes -= view->size;
    free(view);
}

static void delete_unused(void)
{
    for (int i = 0; views.unused && i < BUCKETS; i++) {
        for (rx_view **link = &views.buckets[i]; *link;) {
            if ((*link)->users)
                link = &(*link)->next;
            else
                delete_view(link);
        }
    }
}

/* In another pid namespace the path may lead to somebody else's file: look before opening. */
static void *map_heap(const rx_view *view, int pid, rx_share_key key)
{
    char path[64];
    struct stat file;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, (int)key.descriptor);
    if (stat(path, &file) || rx_file_identity(&file) != key.file)
        return MAP_FAILED;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return MAP_FAILED;
    void *mapping =
        mmap(NULL, view->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)view->start);
    close(descriptor);
    return mapping;
}

/* A segment's file is closed, so only a process that has it mapped can map it again, by mremap.
 * That is called as a system call, since Open MPI's hook on it would take the old mapping for
 * gone. */
static void *map_segment(const rx_view *view, rx_share_key key, uint64_t size)
{
    uint64_t address = rx_shareable_locate(key, size);
    if (!address)
        return MAP_FAILED;
    return rx_pointer((uint64_t)syscall(SYS_mremap, address - (key.offset - view->start), 0UL,
                                        view->size, (long)MREMAP_MAYMOVE));
}

static bool has_room(uint64_t size)
{
    struct rlimit limit;
    return views.count < MOST_VIEWS && !getrlimit(RLIMIT_AS, &limit) &&
           views.bytes + size <= limit.rlim_cur / ADDRESS_SPACE_SHARE;
}

static rx_view *add_view(rx_view wanted, int pid, rx_share_key key, uint64_t size)
{
    if (!has_room(wanted.size))
        delete_unused();
    rx_view *view = has_room(wanted.size) ? malloc(sizeof *view) : NULL;
    if (!view)
        return NULL;
    wanted.mapping = key.in_segment ? map_segment(&wanted, key, size) : map_heap(&wanted, pid, key);
    if (wanted.mapping == MAP_FAILED) {
        free(view);
        return NULL;
    }
    *view = wanted;
    views.count++;
    views.unused++;
    views.bytes += view->size;
    return *link_to(view) = view;
}

rx_view *rx_view_open(int pid, rx_share_key key, uint64_t size)
{
    uint64_t start = rx_round_down(key.offset, GRAIN);
    rx_view wanted = {.file = key.file,
                      .start = start,
                      .size = rx_round_up(key.offset + size, GRAIN) - start,
                      .of_segment = key.in_segment};
    pthread_mutex_lock(&views.mutex);
    rx_view *view = *link_to(&wanted);
    if (!view)
        view = add_view(wanted, pid, key, size);
    if (view && !view->users++)
        views.unused--;
    pthread_mutex_unlock(&views.mutex);
    return view;
}

uint64_t rx_view_address(const rx_view *view, rx_share_key key)
{
    return rx_address(view->mapping) + (key.offset - view->start);
}

void rx_view_close(rx_view *view)
{
    pthread_mutex_lock(&views.mutex);
    RX_ASSERT(view->users > 0);
    if (!--view->users) {
        views.unused++;
        if (view->of_segment || view->size > LARGEST_UNUSED)
            delete_view(link_to(view));
        else if (views.unused > MOST_UNUSED)
            delete_unused();
    }
    pthread_mutex_unlock(&views.mutex);
}

void rx_views_forget(void)
{
    delete_unused();
}
