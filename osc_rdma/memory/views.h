/* This process's mappings of its neighbours' shareable memory. Windows over memory that lies close
 * together share one. Those of a heap outlast their windows, since mapping costs more than all else
 * in creating one. */
#ifndef RX_MEMORY_VIEWS_H
#define RX_MEMORY_VIEWS_H

#include "memory/shareable.h"

typedef struct rx_view rx_view;

/* NULL if the memory cannot be mapped, or would take too much of what the process may map. */
rx_view *rx_view_open(int pid, rx_share_key key, uint64_t size);

/* The address, in this process, of the byte that a key names. */
uint64_t rx_view_address(const rx_view *view, rx_share_key key);

void rx_view_close(rx_view *view);

/* When MPI ends. */
void rx_views_forget(void);

#endif
