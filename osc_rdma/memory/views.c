#include "memory/views.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/mutex.h"
#include "memory/segment.h"

enum {
    KEPT_VIEWS = 256,
    LARGEST_KEPT = 4 << 20 /* its pages stay if their owner ends without freeing them */
};

struct rx_view {
    int pid;
    rx_share_key key;
    uint64_t size;
    void *mapping; /* from the start of the key's page */
};

static rx_mutex mutex;
static rx_view *kept[KEPT_VIEWS]; /* by a hash */

static size_t lead_of(const rx_view *view)
{
    return view->key.offset % rx_page_size();
}

static rx_view **place_of(const rx_view *view)
{
    uint64_t name[] = {(uint64_t)view->pid, view->key.offset, view->size};
    return &kept[rx_hash(0, name, sizeof name) % KEPT_VIEWS];
}

static void delete_view(rx_view *view)
{
    if (view)
        munmap(view->mapping, lead_of(view) + view->size);
    free(view);
}

/* In another pid namespace the path may lead to somebody else's file: look before opening. */
static void *map_heap(const rx_view *view)
{
    char path[64];
    struct stat file;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", view->pid, (int)view->key.descriptor);
    if (stat(path, &file) || !S_ISREG(file.st_mode) || rx_file_identity(&file) != view->key.file ||
        file.st_nlink || (uint64_t)file.st_size < view->key.offset + view->size)
        return MAP_FAILED;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return MAP_FAILED;
    void *mapping = mmap(NULL, lead_of(view) + view->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                         descriptor, (off_t)(view->key.offset - lead_of(view)));
    close(descriptor);
    return mapping;
}

/* A segment's file is closed, so only a process that has it mapped can map it again. The host's
 * hook on mremap would take that for the end of the old mapping. */
static void *map_segment(const rx_view *view)
{
    uint64_t address = rx_shareable_locate(view->key, view->size);
    if (!address)
        return MAP_FAILED;
    return rx_pointer((uint64_t)syscall(SYS_mremap, address - lead_of(view), 0UL,
                                        lead_of(view) + view->size, (long)MREMAP_MAYMOVE));
}

static rx_view *take_kept(const rx_view *wanted)
{
    rx_view **place = place_of(wanted);
    rx_mutex_enter(&mutex);
    rx_view *view = *place;
    bool same = view && view->pid == wanted->pid && view->key.file == wanted->key.file &&
                view->key.offset == wanted->key.offset && view->size == wanted->size;
    if (same)
        *place = NULL;
    rx_mutex_leave(&mutex);
    return same ? view : NULL;
}

rx_view *rx_view_open(int pid, rx_share_key key, uint64_t size)
{
    rx_view wanted = {pid, key, size, NULL};
    rx_view *view = key.in_segment ? NULL : take_kept(&wanted);
    if (view || !(view = malloc(sizeof *view)))
        return view;
    wanted.mapping = key.in_segment ? map_segment(&wanted) : map_heap(&wanted);
    *view = wanted;
    if (wanted.mapping != MAP_FAILED)
        return view;
    free(view);
    return NULL;
}

uint64_t rx_view_address(const rx_view *view)
{
    return rx_address(view->mapping) + lead_of(view);
}

void rx_view_close(rx_view *view)
{
    if (view && !view->key.in_segment && view->size <= LARGEST_KEPT) {
        rx_view **place = place_of(view), *newer = view;
        rx_mutex_enter(&mutex);
        view = *place;
        *place = newer;
        rx_mutex_leave(&mutex);
    }
    delete_view(view);
}

void rx_views_forget(void)
{
    for (int i = 0; i < KEPT_VIEWS; i++) {
        delete_view(kept[i]);
        kept[i] = NULL;
    }
}
