#include "net/address_table.h"

#include <endian.h>
#include <stdlib.h>

#include "host/finalize.h"

typedef struct rx_address_table_page {
    struct rx_address_table_page *next;
    const rx_packed *address_records;
} page;

typedef struct rx_address_table_watcher {
    struct rx_address_table_watcher *next;
    ompi_group_t *group;
    rx_loss loss;
} watcher;

static uint64_t number_of(opal_process_name_t name)
{
    return (uint64_t)name.jobid << 32 | name.vpid;
}

uint64_t rx_own_number(void)
{
    return number_of(OPAL_PROC_MY_NAME);
}

uint64_t rx_number_of(ompi_group_t *group, int rank)
{
    return number_of(ompi_group_get_proc_name(group, rank));
}

void *rx_address_table_begin_record(void *address_record)
{
    uint64_t number = htobe64(rx_own_number());
    return mempcpy(address_record, &number, sizeof number);
}

rx_status rx_address_table_learn(rx_address_table *self, const rx_packed *address_records)
{
    page *added = malloc(sizeof *added);
    if (!added)
        return RX_ERR_MEMORY;
    rx_mutex_enter(&self->mutex);
    *added = (page){self->pages, address_records};
    self->pages = added;
    rx_mutex_leave(&self->mutex);
    return RX_OK;
}

/* Under the mutex. The table that has a process's address record, or NULL. */
static const rx_packed *look_up(const rx_address_table *self, uint64_t number, int64_t *index)
{
    RX_ASSERT(rx_mutex_is_held(&self->mutex));
    uint64_t key = htobe64(number);
    const page *each = self->pages;
    while (each && (*index = rx_packed_find(each->address_records, &key, sizeof key)) < 0)
        each = each->next;
    return each ? each->address_records : NULL;
}

bool rx_address_table_knows(rx_address_table *self, ompi_group_t *group)
{
    int rank = 0;
    int64_t index;
    rx_mutex_enter(&self->mutex);
    while (rank < ompi_group_size(group) && look_up(self, rx_number_of(group, rank), &index))
        rank++;
    rx_mutex_leave(&self->mutex);
    return rank == ompi_group_size(group);
}

void *rx_address_table_address(rx_address_table *self, uint64_t number)
{
    int64_t index;
    rx_mutex_enter(&self->mutex);
    const rx_packed *address_records = look_up(self, number, &index);
    rx_mutex_leave(&self->mutex);
    char *address_record = address_records ? malloc(address_records->row_bytes) : NULL;
    if (!address_record)
        return NULL;
    rx_packed_get(address_records, (uint64_t)index, address_record, address_records->row_bytes);
    return memmove(address_record, address_record + sizeof number,
                   address_records->row_bytes - sizeof number);
}

/* Under the mutex. */
static rx_entry *add_entry(rx_address_table *self, uint64_t number)
{
    int64_t index;
    rx_entry *entry = look_up(self, number, &index) ? calloc(1, self->entry_bytes) : NULL;
    if (!entry || !rx_map_set(&self->by_number, number, entry)) {
        free(entry);
        return NULL;
    }
    *entry = (rx_entry){self->newest, number};
    return self->newest = entry;
}

rx_entry *rx_address_table_entry(rx_address_table *self, uint64_t number)
{
    rx_mutex_enter(&self->mutex);
    rx_entry *entry = rx_map_get(self->by_number, number);
    if (!entry)
        entry = add_entry(self, number);
    rx_mutex_leave(&self->mutex);
    return entry;
}

rx_status rx_address_table_watch(rx_address_table *self, rx_listener *listener)
{
    watcher *added = malloc(sizeof *added);
    if (!added)
        return RX_ERR_MEMORY;
    rx_mutex_enter(&self->mutex);
    *added = (watcher){self->watchers, listener->group, 0};
    self->watchers = added;
    rx_mutex_leave(&self->mutex);
    listener->port = added;
    listener->loss = &added->loss;
    return RX_OK;
}

void rx_address_table_unwatch(rx_address_table *self, rx_listener *listener)
{
    watcher *gone = listener->port;
    if (!gone)
        return;
    rx_mutex_enter(&self->mutex);
    watcher **link = &self->watchers;
    while (*link != gone)
        link = &(*link)->next;
    *link = gone->next;
    rx_mutex_leave(&self->mutex);
    free(gone);
}

/* The rank that a process has in a group, or -1. */
static int rank_in(ompi_group_t *group, uint64_t number)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (rx_number_of(group, rank) == number)
            return rank;
    }
    return -1;
}

/* A loss is ignored at the end of MPI, when any process may just have ended. */
bool rx_address_table_lose(rx_address_table *self, uint64_t number)
{
    bool needed = false;
    rx_mutex_enter(&self->mutex);
    for (watcher *each = self->watchers; each && !rx_ompi_is_closing(); each = each->next) {
        int rank = rank_in(each->group, number);
        if (rank >= 0 && !each->loss)
            each->loss = rank + 1;
        needed |= rank >= 0;
    }
    rx_mutex_leave(&self->mutex);
    return needed;
}

void rx_address_table_forget(rx_address_table *self)
{
    while (self->newest) {
        rx_entry *entry = self->newest;
        self->newest = entry->older;
        free(entry);
    }
    while (self->pages) {
        page *first = self->pages;
        self->pages = first->next;
        free(first);
    }
    rx_map_clear(&self->by_number, NULL);
}
