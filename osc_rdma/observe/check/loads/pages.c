#include "observe/check/loads/pages.h"

#include <string.h>
#include <sys/mman.h>

#include "core/debug.h"
#include "memory/segment.h"
#include "observe/check/loads/hits.h"

enum {
    MOST_ALIASES = 1024,
    STEPS_IN_A_PAGE = 512, /* between two closings, so that a loop gets on to its other pages */
    STEP_COUNTERS = 256
};

/* A second mapping of a window. An entry with no length is free. */
typedef struct {
    rx_word start, length, shift;
    _Atomic bool is_watched; /* else it is all open */
    _Atomic bool has_open_pages, is_given_up;
} alias;

static alias aliases[MOST_ALIASES];
static _Atomic unsigned alias_count;
static _Atomic unsigned steps[STEP_COUNTERS]; /* by page number */

static bool meets(const alias *self, uint64_t low, uint64_t high)
{
    uint64_t length = self->length;
    return length && low < self->start + length && self->start < high;
}

static alias *alias_of(uint64_t address)
{
    for (alias *each = aliases; each < aliases + alias_count; each++) {
        if (meets(each, address, address + 1))
            return each;
    }
    return NULL;
}

uint64_t rx_pages_add(uint64_t base, uint64_t size)
{
    unsigned place = 0;
    while (place < alias_count && aliases[place].length)
        place++;
    uint64_t first = rx_round_down(base, rx_page_size());
    uint64_t length = rx_round_up(base + size, rx_page_size()) - first;
    /* With an old size of 0, this maps the same shared pages again. */
    void *start =
        place < MOST_ALIASES ? mremap(rx_pointer(first), 0, length, MREMAP_MAYMOVE) : MAP_FAILED;
    if (start == MAP_FAILED)
        return 0;
    alias *self = &aliases[place];
    self->start = rx_address(start);
    self->shift = first - rx_address(start);
    self->is_watched = self->is_given_up = false;
    self->has_open_pages = true;
    self->length = length;
    alias_count += place == alias_count;
    return base - self->shift;
}

void rx_pages_remove(uint64_t alias_address)
{
    RX_ASSERT(alias_of(alias_address));
    alias *self = alias_of(alias_address);
    munmap(rx_pointer(self->start), atomic_exchange(&self->length, 0));
}

static void open_alias(alias *self)
{
    self->has_open_pages = true;
    if (atomic_exchange(&self->is_watched, false))
        mprotect(rx_pointer(self->start), self->length, PROT_READ | PROT_WRITE);
}

void rx_pages_give_up(uint64_t low, uint64_t high)
{
    for (alias *each = aliases; each < aliases + alias_count; each++) {
        if (meets(each, low, high)) {
            each->is_given_up = true;
            open_alias(each);
        }
    }
}

uint64_t rx_pages_shift(uint64_t low, uint64_t high)
{
    const alias *self = alias_of(low);
    if (self && high <= self->start + self->length)
        return self->shift;
    rx_pages_give_up(low, high);
    return 0;
}

void rx_pages_open_all(void)
{
    for (alias *each = aliases; each < aliases + alias_count; each++) {
        if (each->length)
            open_alias(each);
    }
}

/* Another thread may have opened the alias meanwhile, and that must stand. */
static void protect(alias *self, uint64_t start, uint64_t length)
{
    mprotect(rx_pointer(start), length, PROT_NONE);
    if (!self->is_watched || self->is_given_up)
        mprotect(rx_pointer(start), length, PROT_READ | PROT_WRITE);
}

void rx_pages_close_all(void)
{
    for (size_t i = 0; i < STEP_COUNTERS; i++)
        atomic_store_explicit(&steps[i], 0, memory_order_relaxed);
    for (alias *each = aliases; each < aliases + alias_count; each++) {
        if (each->length && !each->is_given_up && atomic_exchange(&each->has_open_pages, false)) {
            each->is_watched = true;
            rx_hits_charge();
            protect(each, each->start, each->length);
        }
    }
}

bool rx_page_is_in_an_alias(uint64_t address)
{
    return alias_of(address);
}

bool rx_page_open(uint64_t address)
{
    alias *self = alias_of(address);
    if (!self)
        return false;
    uint64_t page = address / rx_page_size();
    /* This fails if the process has too many mappings. Opening the whole alias merges them. */
    if (mprotect(rx_pointer(page * rx_page_size()), rx_page_size(), PROT_READ | PROT_WRITE))
        open_alias(self);
    if (self->is_watched && ++steps[page % STEP_COUNTERS] < STEPS_IN_A_PAGE)
        return true;
    self->has_open_pages = true;
    return false;
}

void rx_page_close(uint64_t address)
{
    alias *self = alias_of(address);
    if (self && self->is_watched)
        protect(self, rx_round_down(address, rx_page_size()), rx_page_size());
}
