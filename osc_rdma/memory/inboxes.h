/* The memory of the inboxes of a node's processes: see route/single_copy/inbox.h.
 *
 * A process has one for all its windows, so a window that uses single-copy costs no more memory and
 * no more polling than one that does not. Inboxes are in no file system, and last until MPI ends.
 */
#ifndef RX_MEMORY_INBOXES_H
#define RX_MEMORY_INBOXES_H

#include "memory/segment.h"

enum {
    RX_INBOX_BYTES = 40 * 1024
};

/* Makes this process's on first use. The key's pid is 0 if there is none. */
rx_segment_key rx_inboxes_export(void);

/* The inbox of any process of the node, or NULL if it cannot be reached. */
void *rx_inboxes_find(rx_segment_key key);

#endif
