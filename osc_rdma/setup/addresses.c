#include "setup/addresses.h"

#include <endian.h>
#include <stdlib.h>

#include "memory/inboxes.h"
#include "route/transfer/pool.h"
#include "setup/exchange.h"
#include "setup/gather.h"
#include "setup/node.h"
#include "setup/survey.h"

/* The sizes of a window's rows and records, which depend on its network's keys. */
typedef struct {
    size_t key, member, node, record;
} sizes;

static sizes sizes_of(const rx_window *win)
{
    size_t key = rx_key_room(win->memory.rma);
    return (sizes){key, sizeof(rx_member) + key, sizeof(rx_node_entry) + key,
                   offsetof(rx_addresses, keys) + 2 * key};
}

/* A record is followed by the keys of its data and of its node's state. */
_Static_assert(offsetof(rx_addresses, keys) - offsetof(rx_addresses, member) == sizeof(rx_member),
               "a record holds the row of its rank");

static void make_node_row(const rx_addresses *record, size_t key_size, rx_node_row *row)
{
    row->node = (rx_node_entry){htobe64((uint64_t)record->member.leader), record->segment};
    memcpy(row->key, record->keys + key_size, key_size);
}

/* In a small window every rank gets every record. The tables are allocated before the exchange, so
 * that a lack of memory is reported in it. */
static void make_tables(rx_setup *self, const rx_addresses *record)
{
    rx_directory *directory = &self->win->directory;
    sizes size = sizes_of(self->win);
    uint64_t count = (uint64_t)self->win->size;
    directory->members.rows = rx_packed_new(count, &record->member, NULL, (uint32_t)size.member);
    directory->nodes.rows = rx_packed_new(count, &record->member, NULL, (uint32_t)size.node);
    if (!directory->members.rows || !directory->nodes.rows)
        rx_setup_fail(self, RX_ERR_MEMORY, "out of memory. Free other windows or data.");
}

static void fill_tables(const rx_setup *self)
{
    rx_packed *members = (rx_packed *)self->win->directory.members.rows;
    rx_packed *nodes = (rx_packed *)self->win->directory.nodes.rows;
    sizes size = sizes_of(self->win);
    nodes->count = 0;
    for (int rank = 0; rank < self->win->size; rank++) {
        const rx_addresses *record =
            (const rx_addresses *)(self->records + (size_t)rank * size.record);
        rx_packed_set(members, (uint64_t)rank, &record->member);
        if (record->member.leader != rank)
            continue;
        rx_node_row row;
        make_node_row(record, size.key, &row);
        rx_packed_set(nodes, nodes->count++, &row);
    }
}

static rx_status gather_tables(rx_setup *self, const rx_addresses *record)
{
    rx_directory *directory = &self->win->directory;
    sizes size = sizes_of(self->win);
    rx_node_row row;
    make_node_row(rx_near_record(self, 0, size.record), size.key, &row);
    const rx_gathering tables[] = {
        {&record->member, size.member, sizeof record->member.id, .listing = &directory->members},
        {&row, size.node, .per_node = true, .listing = &directory->nodes}};
    return rx_gather(self, tables, RX_COUNT_OF(tables));
}

/* Returns whether every rank has its memory. */
static bool read_records(rx_setup *self, const rx_addresses *all, const rx_addresses *any)
{
    rx_window *win = self->win;
    for (int local = 0; local < win->local_size; local++) {
        const rx_addresses *record = rx_near_record(self, local, sizes_of(win).record);
        self->crowded |= record->placing & RX_CROWDED;
        self->segment_error = self->segment_error ? self->segment_error : record->segment_error;
        if (win->memory.inboxes)
            win->memory.inboxes[local] = rx_inboxes_find(record->inbox);
    }
    self->views_failed |= any->placing & RX_UNMAPPED;
    if (any->placing & RX_UNATTACHED)
        self->sharing++;
    if (any->placing & RX_UNMADE || (any->placing && self->sharing == RX_SHARE_NOTHING))
        rx_leave_node(self);
    if (any->placing & RX_UNREGISTERED) {
        self->registration_failed = true;
        self->flags &= ~(1U << RX_RDMA);
    }
    if (!all->registered)
        self->flags &= ~(uint32_t)RX_FLAG_HMEM;
    return !any->placing && all->registered && all->probe_holds;
}

static void complete_record(rx_setup *self, rx_addresses *record)
{
    rx_window *win = self->win;
    /* A cached segment remembers whether single-copy worked. That is tried again, since a process
     * can change its rights. */
    record->probe_holds =
        !self->reusing || rx_plan_of(win)->near != RX_SINGLE_COPY || rx_survey_single_copy(self);
    record->segment_error = (uint8_t)self->segment_error;
    if (win->memory.inboxes)
        record->inbox = rx_inboxes_export();
    if (win->memory.rma)
        record->segment = rx_address(win->memory.segment.memory);
    if (win->memory.attached && rx_routing_of(win)->pool) {
        const rx_stash *stash = rx_pool_stash(rx_routing_of(win)->pool);
        record->member.stash = rx_address(stash->memory);
        rx_pack_key(win->memory.rma, stash->registration, record->keys);
    }
    /* Field by field, so that the padding stays equal on all ranks. */
    record->member.id = self->own.id;
    record->member.pid = self->setup_infos[win->local_rank].pid;
    record->member.disp_unit = self->own.disp_unit;
    record->member.base = win->memory.exposed.base;
    record->member.size = self->own.size;
    record->member.leader = win->near_ranks[0];
    record->member.local_rank = (uint32_t)win->local_rank;
    record->member.on_device = self->own.on_device;
    record->member.read_only = self->own.read_only;
    if (rx_setup_is_small(self))
        make_tables(self, record);
    record->status = self->status;
}

rx_status rx_exchange_addresses(rx_setup *self, rx_addresses *record, bool *done)
{
    rx_addresses all, any;
    complete_record(self, record);
    rx_status status = rx_exchange(self, record, sizes_of(self->win).record, &all, &any);
    if (!status && any.status)
        status = rx_setup_agree(self);
    *done = !status && read_records(self, &all, &any);
    if (!*done)
        return status;
    if (!rx_setup_is_small(self))
        return gather_tables(self, record);
    fill_tables(self);
    return RX_OK;
}
