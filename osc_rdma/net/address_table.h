/* The other processes, as a network of our own knows them. Each has an address record, which comes
 * once, by a collective exchange: its number, high byte first, and then its address. A process has
 * an entry from its first use on. Both last until MPI ends. */
#ifndef RX_NET_ADDRESS_TABLE_H
#define RX_NET_ADDRESS_TABLE_H

#include "core/tables/packed.h"
#include "host/map.h"
#include "host/ompi.h"
#include "net/send.h"

/* What a network knows of a process. Its own struct starts with this. */
typedef struct rx_entry {
    struct rx_entry *older;
    uint64_t number;
} rx_entry;

/* Zeros but for `entry_bytes` is an empty table. */
typedef struct rx_address_table {
    size_t entry_bytes;
    rx_mutex mutex;
    struct rx_address_table_page *pages;
    rx_map *by_number;
    rx_entry *newest;
    struct rx_address_table_watcher *watchers;
} rx_address_table;

uint64_t rx_own_number(void);
uint64_t rx_number_of(ompi_group_t *group, int rank);

/* Starts this process's address record, and returns where the address goes. */
void *rx_address_table_begin_record(void *address_record);

/* Takes the address records of a group, padded to one length and sorted, which last until MPI ends.
 */
rx_status rx_address_table_learn(rx_address_table *self, const rx_packed *address_records);
bool rx_address_table_knows(rx_address_table *self, ompi_group_t *group);

/* A copy of a process's newest address, to be freed. NULL if there is none, or no memory. */
void *rx_address_table_address(rx_address_table *self, uint64_t number);

/* A new entry is zeros after its start. NULL with no memory, or no address record. */
rx_entry *rx_address_table_entry(rx_address_table *self, uint64_t number);

/* Has a listener's `loss` set once any rank of its group is lost. */
rx_status rx_address_table_watch(rx_address_table *self, rx_listener *listener);
void rx_address_table_unwatch(rx_address_table *self, rx_listener *listener);

/* Marks a process as lost, and returns whether any window needs it. */
bool rx_address_table_lose(rx_address_table *self, uint64_t number);

void rx_address_table_forget(rx_address_table *self);

#endif
