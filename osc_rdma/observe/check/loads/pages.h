/* Watching an allocated window by page protection.
 *
 * The program gets a second mapping of its memory, the alias, whose pages fault. rdmax, the other
 * ranks and the network use the first, and so do messages and operations whose buffers lie in the
 * alias. A system call on a closed page fails with EFAULT.
 *
 * The functions that open and close pages, and those that translate, need no mutex. */
#ifndef RX_OBSERVE_CHECK_LOADS_PAGES_H
#define RX_OBSERVE_CHECK_LOADS_PAGES_H

#include "core/base.h"

/* Maps a window a second time, with all pages open. Gives the new address of `base`, or 0. */
uint64_t rx_pages_add(uint64_t base, uint64_t size);
void rx_pages_remove(uint64_t alias);

/* What to add to addresses from `low` to `high` to reach the first mapping; 0 if they are in no
 * alias. One that holds only some of them is given up. */
uint64_t rx_pages_shift(uint64_t low, uint64_t high);

/* Opens the aliases that have any of these addresses, for good. */
void rx_pages_give_up(uint64_t low, uint64_t high);

void rx_pages_close_all(void);
void rx_pages_open_all(void);

bool rx_page_is_in_an_alias(uint64_t address);

/* After a fault. Returns true if the page is lent to one instruction, and should then be closed.
 * Otherwise it stays open until all are next closed. */
bool rx_page_open(uint64_t address);
void rx_page_close(uint64_t address);

#endif
