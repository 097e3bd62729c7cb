#include "memory/heap.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/regions.h"
#include "memory/segment.h"
#include "memory/shareable.h"

/* A block takes whole pages and one of the process's mappings, so there are limits on their number.
 * A few freed ones are kept, since MPI_Sendrecv_replace allocates one in each call. */
enum {
    MOST_BLOCKS = 8192,
    MOST_SMALL_BLOCKS = 64, /* beside which one of less than a page is still served */
    SPARES = 8,
    SPARE_BYTES = 64 << 20
};

#define LAST_OFFSET (UINT64_C(1) << 46)

/* A region's key is its offset in the file. Its `registration` is its copy during a fork. */
static struct {
    pthread_mutex_t mutex;
    bool open, disowned;
    rx_share_key file; /* whose offset is the end */
    rx_regions blocks;
    rx_region *spares[SPARES]; /* oldest first */
    unsigned spare_count;
    uint64_t spare_bytes;
} heap = {.mutex = PTHREAD_MUTEX_INITIALIZER, .blocks.key_size = sizeof(off_t)};

static off_t offset_of(const rx_region *block)
{
    off_t offset;
    memcpy(&offset, block->key, sizeof offset);
    return offset;
}

static rx_region *block_after(const rx_region *block)
{
    return rx_regions_next(&heap.blocks, block ? block->base + block->size : 0);
}

static void *map(void *address, size_t size, int flags, off_t offset)
{
    void *memory = mmap(address, size, PROT_READ | PROT_WRITE, flags,
                        flags & MAP_ANONYMOUS ? -1 : (int)heap.file.descriptor, offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static void make_private(const rx_region *block)
{
    map(rx_pointer(block->base), block->size, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
        offset_of(block));
}

/* Reading the holes would give them pages. */
static void copy_data(const rx_region *block, unsigned char *copy)
{
    off_t start = offset_of(block), end = start + (off_t)block->size;
    for (off_t to = start; to < end;) {
        off_t from = lseek(heap.file.descriptor, to, SEEK_DATA);
        if (from < 0 || from >= end)
            return;
        to = (off_t)rx_min((uint64_t)lseek(heap.file.descriptor, from, SEEK_HOLE), (uint64_t)end);
        memcpy(copy + (from - start), rx_pointer(block->base + (uint64_t)(from - start)),
               (size_t)(to - from));
    }
}

/* A child must get the blocks as they were. Short of memory it gets private mappings of the file,
 * which keep its stores to itself but show the parent's later ones. */
static void before_fork(void)
{
    pthread_mutex_lock(&heap.mutex);
    struct stat file;
    if (!heap.open || fstat(heap.file.descriptor, &file) ||
        (uint64_t)file.st_blocks * 512 > (uint64_t)sysconf(_SC_AVPHYS_PAGES) * rx_page_size() / 2)
        return;
    for (rx_region *block = block_after(NULL); block; block = block_after(block)) {
        block->registration =
            map(NULL, block->size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, 0);
        if (block->registration)
            copy_data(block, block->registration);
    }
}

static void in_parent(void)
{
    for (rx_region *block = block_after(NULL); block; block = block_after(block)) {
        if (block->registration)
            munmap(block->registration, block->size);
        block->registration = NULL;
    }
    pthread_mutex_unlock(&heap.mutex);
}

/* Under the mutex. */
static void disown(void)
{
    for (rx_region *block = block_after(NULL); block; block = block_after(block)) {
        if (!block->registration ||
            mremap(block->registration, block->size, block->size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   rx_pointer(block->base)) == MAP_FAILED)
            make_private(block);
    }
    rx_regions_clear(&heap.blocks);
    if (heap.open)
        close(heap.file.descriptor);
    heap.open = false;
    heap.spare_count = 0;
    heap.spare_bytes = 0;
}

static void in_child(void)
{
    disown();
    heap.disowned = true;
    pthread_mutex_unlock(&heap.mutex);
}

static bool open_file(void)
{
    static bool watching;
    watching = watching || !pthread_atfork(before_fork, in_parent, in_child);
    struct stat file;
    int descriptor = watching ? memfd_create("rdmax-heap", MFD_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    heap.open = descriptor <= UINT16_MAX && !fstat(descriptor, &file);
    if (heap.open)
        heap.file =
            (rx_share_key){.file = rx_file_identity(&file), .descriptor = (uint16_t)descriptor};
    else
        close(descriptor);
    return heap.open;
}

/* The C library refuses what the machine could never give, and a file that outgrows its limit is a
 * signal. */
static bool may_grow_by(uint64_t size)
{
    struct rlimit limit;
    return size / rx_page_size() <= (uint64_t)sysconf(_SC_PHYS_PAGES) &&
           !getrlimit(RLIMIT_FSIZE, &limit) &&
           heap.file.offset + size <= rx_min(limit.rlim_cur, LAST_OFFSET);
}

static void *add_block(uint64_t size)
{
    if (heap.disowned || !(heap.open || open_file()) || !may_grow_by(size))
        return NULL;
    off_t offset = (off_t)heap.file.offset;
    void *memory = ftruncate(heap.file.descriptor, offset + (off_t)size)
                       ? NULL
                       : map(NULL, size, MAP_SHARED, offset);
    if (!memory)
        return NULL;
    rx_region *block;
    if (!rx_regions_insert(&heap.blocks, rx_address(memory), size, &block)) {
        memcpy(block->key, &offset, sizeof offset);
        block->registration = NULL;
        if (rx_shareable_add(block->base, size, heap.file)) {
            heap.file.offset += size;
            return memory;
        }
        rx_regions_remove(&heap.blocks, block->base);
    }
    munmap(memory, size);
    return NULL;
}

static void remove_block(const rx_region *block)
{
    rx_shareable_remove(block->base);
    munmap(rx_pointer(block->base), block->size);
    fallocate(heap.file.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_of(block),
              (off_t)block->size);
    rx_regions_remove(&heap.blocks, block->base);
}

static rx_region *take_spare(unsigned index)
{
    rx_region *block = heap.spares[index];
    heap.spare_count--;
    for (unsigned i = index; i < heap.spare_count; i++)
        heap.spares[i] = heap.spares[i + 1];
    heap.spare_bytes -= block->size;
    return block;
}

/* Sizes are rounded up by at most a quarter, in pages that cost nothing until they are used, so
 * that spares fit requests that vary. */
static uint64_t round_size(uint64_t size)
{
    uint64_t quarter = (UINT64_C(1) << (63 - __builtin_clzl(size))) / 4;
    return rx_round_up(size, size > SPARE_BYTES ? rx_page_size() : rx_max(quarter, rx_page_size()));
}

void *rx_heap_allocate(size_t size, size_t alignment)
{
    if (!size || size >= LAST_OFFSET || alignment > rx_page_size())
        return NULL;
    uint64_t rounded = round_size(size);
    void *memory = NULL;
    pthread_mutex_lock(&heap.mutex);
    for (unsigned i = heap.spare_count; !memory && i-- > 0;) {
        if (heap.spares[i]->size >= rounded && heap.spares[i]->size / 4 <= rounded)
            memory = rx_pointer(take_spare(i)->base);
    }
    if (!memory && heap.blocks.count < (size < rx_page_size() ? MOST_SMALL_BLOCKS : MOST_BLOCKS))
        memory = add_block(rounded);
    pthread_mutex_unlock(&heap.mutex);
    return memory;
}

void rx_heap_free(void *memory)
{
    pthread_mutex_lock(&heap.mutex);
    rx_region *block = rx_regions_find(&heap.blocks, rx_address(memory));
    if (block && block->size > SPARE_BYTES) {
        remove_block(block);
    } else if (block) {
        while (heap.spare_count == SPARES || heap.spare_bytes + block->size > SPARE_BYTES)
            remove_block(take_spare(0));
        heap.spares[heap.spare_count++] = block;
        heap.spare_bytes += block->size;
    }
    pthread_mutex_unlock(&heap.mutex);
}

void rx_heap_forget(void)
{
    pthread_mutex_lock(&heap.mutex);
    while (heap.spare_count)
        remove_block(take_spare(0));
    for (rx_region *block = block_after(NULL); block; block = block_after(block))
        rx_shareable_remove(block->base);
    disown();
    pthread_mutex_unlock(&heap.mutex);
}
