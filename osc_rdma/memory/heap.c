#include "memory/heap.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/debug.h"
#include "core/tables/regions.h"
#include "memory/segment.h"
#include "memory/shareable.h"

/* A slab is one mapping, cut into blocks of one size. A large block has a slab to itself. */
enum {
    SMALLEST_BLOCK = 64,
    LARGEST_CUT = 128 * 1024,
    SMALLEST_SLAB = 256 * 1024,
    FEWEST_BLOCKS = 32, /* in a slab that is cut */
    SIZES_PER_DOUBLING = 4,
    SIZE_CLASSES = 64 * SIZES_PER_DOUBLING,
    MOST_SLABS = 8192,    /* an eighth of the mappings that Linux allows by default */
    KEPT_BYTES = 64 << 20 /* of empty slabs */
};

#define LAST_OFFSET (UINT64_C(1) << 46)

/* A slab's record, which is stored as the key of its region in `heap.slabs`. */
typedef struct slab {
    struct slab *next; /* of its class, while it has a free block */
    uint64_t base, size, block;
    off_t offset; /* in the file */
    uint32_t blocks, used;
    uint64_t *in_use; /* a bit for each block; kept out of reach of a forked child */
} slab;

static struct {
    pthread_mutex_t mutex;
    bool open;
    rx_share_key file; /* whose offset is the end */
    rx_regions slabs;
    slab *with_room[SIZE_CLASSES];
    uint64_t empty_bytes;
} heap = {.mutex = PTHREAD_MUTEX_INITIALIZER, .slabs.key_size = sizeof(slab)};

/* Sizes are rounded up by at most a quarter, so that freed blocks fit requests that vary. */
static uint64_t round_size(uint64_t size)
{
    uint64_t step = (UINT64_C(1) << (63 - __builtin_clzl(size))) / SIZES_PER_DOUBLING;
    return rx_round_up(size, size > KEPT_BYTES ? rx_page_size() : rx_max(step, SMALLEST_BLOCK));
}

static slab **class_of(uint64_t block)
{
    int doubling = 63 - __builtin_clzl(block);
    uint64_t step = block * SIZES_PER_DOUBLING >> doubling;
    return &heap.with_room[doubling * SIZES_PER_DOUBLING + step % SIZES_PER_DOUBLING];
}

static bool open_file(void)
{
    struct stat file;
    int descriptor = memfd_create("rdmax-heap", MFD_CLOEXEC);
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

static void *map_end_of_file(uint64_t size)
{
    if (!(heap.open || open_file()) || !rx_machine_has(size) ||
        heap.file.offset + size > LAST_OFFSET ||
        rx_file_resize(heap.file.descriptor, heap.file.offset + size))
        return NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)heap.file.descriptor,
                        (off_t)heap.file.offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static void delete_slab(slab *self)
{
    rx_shareable_remove(self->base);
    munmap(rx_pointer(self->base), self->size);
    fallocate(heap.file.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, self->offset,
              (off_t)self->size);
    free(self->in_use);
    rx_regions_remove(&heap.slabs, self->base);
}

static slab *new_slab(uint64_t block)
{
    uint64_t size = block > LARGEST_CUT ? block : rx_max(SMALLEST_SLAB, FEWEST_BLOCKS * block);
    size = rx_round_up(size, rx_page_size());
    void *memory = heap.slabs.count < MOST_SLABS ? map_end_of_file(size) : NULL;
    if (!memory)
        return NULL;
    rx_region *region;
    if (rx_regions_insert(&heap.slabs, rx_address(memory), size, &region)) {
        munmap(memory, size);
        return NULL;
    }
    slab *self = (slab *)region->key;
    *self = (slab){.base = region->base,
                   .size = size,
                   .block = block,
                   .offset = (off_t)heap.file.offset,
                   .blocks = (uint32_t)(size / block)};
    self->in_use = calloc(self->blocks / 64 + 1, sizeof *self->in_use);
    if (!self->in_use || !rx_shareable_add(self->base, size, heap.file)) {
        delete_slab(self);
        return NULL;
    }
    heap.file.offset += size;
    heap.empty_bytes += size;
    return self;
}

/* Deletes the empty slabs of one size class. */
static void delete_empty_slabs(slab **link)
{
    while (*link) {
        slab *each = *link;
        if (each->used) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        heap.empty_bytes -= each->size;
        delete_slab(each);
    }
}

static void delete_all_empty_slabs(void)
{
    for (int i = 0; i < SIZE_CLASSES; i++)
        delete_empty_slabs(&heap.with_room[i]);
}

static void *take_block(slab *self)
{
    uint32_t word = 0;
    while (self->in_use[word] == UINT64_MAX)
        word++;
    uint32_t index = 64 * word + (uint32_t)__builtin_ctzl(~self->in_use[word]);
    RX_ASSERT(index < self->blocks);
    self->in_use[word] |= UINT64_C(1) << index % 64;
    if (!self->used++)
        heap.empty_bytes -= self->size;
    return rx_pointer(self->base + index * self->block);
}

void *rx_heap_allocate(size_t size, size_t alignment)
{
    if (!size || size >= LAST_OFFSET || alignment > rx_page_size() || alignment & (alignment - 1))
        return NULL;
    uint64_t block = round_size(rx_round_up(size, rx_max(alignment, 1)));
    slab *alone = NULL, **first = block > KEPT_BYTES ? &alone : class_of(block);
    pthread_mutex_lock(&heap.mutex);
    if (!*first)
        *first = new_slab(block);
    void *memory = *first ? take_block(*first) : NULL;
    if (memory && (*first)->used == (*first)->blocks)
        *first = (*first)->next;
    pthread_mutex_unlock(&heap.mutex);
    return memory;
}

/* Programs free and allocate in turn, so empty slabs are kept: one of each size that is cut, and
 * any number of large blocks, until they exceed KEPT_BYTES together. */
static void make_room_to_keep(const slab *self)
{
    if (self->blocks > 1)
        delete_empty_slabs(class_of(self->block));
    if (heap.empty_bytes + self->size > KEPT_BYTES)
        delete_all_empty_slabs();
    heap.empty_bytes += self->size;
}

static void give_back_block(slab *self, uint64_t index)
{
    if (self->block > KEPT_BYTES) {
        delete_slab(self);
        return;
    }
    if (self->used == 1)
        make_room_to_keep(self);
    self->in_use[index / 64] &= ~(UINT64_C(1) << index % 64);
    if (self->used-- == self->blocks) {
        self->next = *class_of(self->block);
        *class_of(self->block) = self;
    }
}

/* Open MPI gives only blocks that it has had from us. */
void rx_heap_free(void *memory)
{
    pthread_mutex_lock(&heap.mutex);
    slab *self = (slab *)rx_regions_find(&heap.slabs, rx_address(memory))->key;
    give_back_block(self, (rx_address(memory) - self->base) / self->block);
    pthread_mutex_unlock(&heap.mutex);
}

void rx_heap_each(void (*function)(void *memory, size_t size))
{
    for (const rx_region *region = rx_regions_next(&heap.slabs, 0); region;
         region = rx_regions_next(&heap.slabs, region->base + region->size)) {
        const slab *self = (const slab *)region->key;
        for (uint32_t index = 0; index < self->blocks; index++) {
            if (self->in_use[index / 64] >> index % 64 & 1)
                function(rx_pointer(self->base + index * self->block), self->block);
        }
    }
}

bool rx_heap_trim(void)
{
    delete_all_empty_slabs();
    if (heap.open && !heap.slabs.count) {
        close(heap.file.descriptor);
        heap.open = false;
    }
    return heap.open;
}
