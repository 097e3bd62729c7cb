/* What the ranks of a window know of each other. The ranks of a large window share one copy for
 * each node, in which nothing is repeated that all ranks have alike. */
#ifndef RX_MEMORY_DIRECTORY_H
#define RX_MEMORY_DIRECTORY_H

#include "core/tables/packed.h"
#include "memory/segment.h"
#include "net/rma.h"

/* A table in this process's own memory, or else in a segment. All zeros is none. */
typedef struct {
    const rx_packed *rows;
    rx_segment segment;
} rx_listing;

void rx_listing_release(rx_listing *listing);

/* The row of a rank. The key of its data follows it, and its addresses are those of its own
 * process. */
typedef struct {
    uint32_t id; /* what its messages find the window by; stored whole, or not at all */
    int32_t pid;
    uint64_t base, size;
    int64_t disp_unit;
    /* The address of the rank's stash (route/transfer/stash.h). A dynamic window has no data, so
     * there the row's key is that of this address. */
    uint64_t stash;
    int32_t leader;      /* the lowest rank of its node */
    uint32_t local_rank; /* its place among the ranks of its node */
    bool on_device;
    bool read_only; /* at least at its start; looked for only where a network is selected */
} rx_member;

/* The row of a node. The key of its state follows it. */
typedef struct {
    uint64_t leader;  /* high byte first, so that the rows are sorted */
    uint64_t segment; /* the leader's mapping of it; 0 unless a network is selected */
} rx_node_entry;

typedef struct {
    rx_member member;
    unsigned char key[RX_LARGEST_KEY];
} rx_member_row;

typedef struct {
    rx_node_entry node;
    unsigned char key[RX_LARGEST_KEY];
} rx_node_row;

typedef struct {
    rx_listing members, nodes;
} rx_directory;

rx_member rx_directory_member(const rx_directory *self, int rank);

/* These two fill in the key too. */
void rx_directory_member_row(const rx_directory *self, int rank, rx_member_row *row);
void rx_directory_node_row(const rx_directory *self, int leader, rx_node_row *row);

/* The bytes of a rank's id, for as long as the directory lasts. */
const void *rx_directory_id(const rx_directory *self, int rank);

RX_INLINE int rx_directory_count_nodes(const rx_directory *self)
{
    return (int)self->nodes.rows->count;
}

/* The leader of a node. Nodes are numbered from 0. */
int rx_directory_leader(const rx_directory *self, int node);

void rx_directory_release(rx_directory *self);

#endif
