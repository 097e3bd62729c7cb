#include "memory/directory.h"

#include <endian.h>
#include <stdlib.h>

void rx_listing_release(rx_listing *listing)
{
    if (listing->segment.memory)
        rx_segment_release(&listing->segment);
    else
        free((void *)listing->rows);
    listing->rows = NULL;
}

rx_member rx_directory_member(const rx_directory *self, int rank)
{
    rx_member member;
    rx_packed_get(self->members.rows, (uint64_t)rank, &member, sizeof member);
    return member;
}

void rx_directory_member_row(const rx_directory *self, int rank, rx_member_row *row)
{
    rx_packed_get(self->members.rows, (uint64_t)rank, row, self->members.rows->row_bytes);
}

void rx_directory_node_row(const rx_directory *self, int leader, rx_node_row *row)
{
    const rx_packed *nodes = self->nodes.rows;
    uint64_t key = htobe64((uint64_t)leader);
    int64_t index = rx_packed_find(nodes, &key, sizeof key);
    RX_ASSERT(index >= 0);
    rx_packed_get(nodes, (uint64_t)index, row, nodes->row_bytes);
}

const void *rx_directory_id(const rx_directory *self, int rank)
{
    const rx_packed *members = self->members.rows;
    bool varies = members->bytes[members->row_bytes];
    return varies ? rx_packed_row(members, (uint64_t)rank) : members->bytes;
}

int rx_directory_leader(const rx_directory *self, int node)
{
    uint64_t leader;
    rx_packed_get(self->nodes.rows, (uint64_t)node, &leader, sizeof leader);
    return (int)be64toh(leader);
}

void rx_directory_release(rx_directory *self)
{
    rx_listing_release(&self->members);
    rx_listing_release(&self->nodes);
}
