/* The other processes, as a network of our own knows them. Each has a card, which comes once, by a
 * collective exchange: its number, high byte first, and then its address. A process has an entry
 * from its first use on. Both last until MPI ends. */
#ifndef RX_NET_BOOK_H
#define RX_NET_BOOK_H

#include "core/packed.h"
#include "host/ompi.h"
#include "net/send.h"

/* The start of the network's own struct. */
typedef struct rx_entry {
    struct rx_entry *older;
    uint64_t number;
} rx_entry;

/* Zeros but for `entry_bytes` is an empty book. */
typedef struct rx_book {
    size_t entry_bytes;
    rx_mutex mutex;
    struct rx_book_page *pages;
    struct opal_hash_table_t *by_number;
    rx_entry *newest;
    struct rx_book_watcher *watchers;
} rx_book;

uint64_t rx_own_number(void);
uint64_t rx_number_of(ompi_group_t *group, int rank);

/* Starts this process's card, and returns where the address goes. */
void *rx_book_begin_card(void *card);

/* Takes the cards of a group, padded to one length and sorted, which last until MPI ends. */
rx_status rx_book_learn(rx_book *self, const rx_packed *cards);
bool rx_book_knows(rx_book *self, ompi_group_t *group);

/* A copy of a process's newest address, to be freed. NULL if there is none, or no memory. */
void *rx_book_address(rx_book *self, uint64_t number);

/* A new entry is zeros after its start. NULL with no memory, or no card. */
rx_entry *rx_book_entry(rx_book *self, uint64_t number);

/* Has a listener's `loss` set once any rank of its group is lost. */
rx_status rx_book_watch(rx_book *self, rx_listener *listener);
void rx_book_unwatch(rx_book *self, rx_listener *listener);

/* Returns whether any window needs the process. */
bool rx_book_lose(rx_book *self, uint64_t number);

void rx_book_forget(rx_book *self);

#endif
