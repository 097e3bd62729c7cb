#include "setup/gather.h"
#include "net/pml/leaders.h"

#include <stdlib.h>

/* Finds the bytes in which the ranks' rows differ. Collective. `room` has four times the bytes of a
 * row, and gets the answer at its start. */
static rx_status find_varying(const rx_setup *self, const unsigned char *row, size_t bytes,
                              size_t whole, unsigned char *room)
{
    for (size_t i = 0; i < bytes; i++) {
        room[i] = row[i];
        room[bytes + i] = (unsigned char)~row[i];
    }
    rx_status status = rx_allreduce_bits(&self->all, room, room + 2 * bytes, 2 * bytes);
    bool head_varies = false;
    for (size_t i = 0; i < bytes; i++) {
        room[i] &= room[bytes + i];
        head_varies |= i < whole && room[i];
    }
    memset(room, head_varies, whole);
    return rx_setup_exchanged(self, status);
}

static rx_status agree_on_memory(rx_setup *self, bool got)
{
    if (!got)
        rx_setup_fail(self, RX_ERR_MEMORY, "out of memory. Free other windows or data.");
    return rx_first_error(rx_setup_agree(self), got ? RX_OK : RX_ERR_MEMORY);
}

static rx_status gather_on_all(rx_setup *self, const rx_gathering *wanted)
{
    rx_packed *table =
        rx_packed_new((uint64_t)self->win->size, wanted->row, NULL, (uint32_t)wanted->bytes);
    wanted->listing->rows = table;
    rx_status status = agree_on_memory(self, table);
    if (status)
        return status;
    rx_packed_set(table, (uint64_t)self->win->rank, wanted->row);
    status = rx_allgather(&self->all, rx_packed_row(table, 0), table->width);
    if (!status && wanted->sorted)
        rx_packed_sort(table);
    return rx_setup_exchanged(self, status);
}

/* What a local leader knows of the other leaders. */
typedef struct {
    rx_team team;
    uint32_t *starts; /* how many ranks the nodes before each have, and then all together */
} leader_team;

static rx_status form_leader_team(rx_setup *self, leader_team *made)
{
    rx_leaders found;
    bool leads = rx_setup_leads(self);
    rx_status status = rx_setup_exchanged(
        self, rx_find_leaders(&self->all, leads ? (uint32_t)self->win->local_size : 0, &found));
    uint64_t count = leads && !status ? found.count : 0;
    made->starts = calloc(2 * count + 1, sizeof *made->starts);
    int *ranks = made->starts ? (int *)made->starts + count + 1 : NULL;
    made->team = (rx_team){self->all.comm, (int)count, 0, ranks, NULL};
    for (uint64_t node = 0; ranks && node < count; node++) {
        ranks[node] = found.all[node].rank;
        made->starts[node + 1] = made->starts[node] + found.all[node].node_ranks;
        if (ranks[node] == self->win->rank)
            made->team.own = (int)node;
    }
    free(found.all);
    return status ? status : agree_on_memory(self, ranks);
}

/* Rows travel node by node, each behind its index in the table. A rank that does not lead has room
 * for those of its node alone, and a table with only its own row. */
static rx_status exchange_rows(const rx_setup *self, const leader_team *leaders, bool per_node,
                               rx_packed *table, unsigned char *entries)
{
    const rx_window *win = self->win;
    const uint32_t *starts = per_node ? NULL : leaders->starts;
    size_t size = sizeof(int32_t) + table->width, node = (size_t)leaders->team.own;
    unsigned char *near = entries + (starts ? starts[node] : node) * size;
    unsigned char *own = near + (per_node ? 0 : (size_t)win->local_rank * size);
    int32_t index = per_node ? (int32_t)node : win->rank;
    memcpy(mempcpy(own, &index, sizeof index), rx_packed_row(table, 0), table->width);
    rx_status status = per_node ? RX_OK : rx_allgather(&self->node, near, size);
    if (status || !rx_setup_leads(self))
        return status;
    status = rx_allgather_uneven(&leaders->team, entries, size, starts);
    for (uint64_t i = 0; !status && i < table->count; i++) {
        memcpy(&index, entries + i * size, sizeof index);
        RX_ASSERT((uint64_t)index < table->count);
        memcpy(rx_packed_row(table, (uint64_t)index), entries + i * size + sizeof index,
               table->width);
    }
    return status;
}

/* The caller frees the table, which is whole only on a leader. */
static rx_status gather_on_leaders(rx_setup *self, const leader_team *leaders,
                                   const rx_gathering *wanted, rx_packed **table)
{
    const rx_window *win = self->win;
    bool leads = rx_setup_leads(self);
    uint64_t count = (uint64_t)(wanted->per_node ? leaders->team.size : win->size);
    unsigned char *varies = malloc(4 * wanted->bytes), *entries = NULL;
    rx_status status = agree_on_memory(self, varies);
    if (!status)
        status = find_varying(self, wanted->row, wanted->bytes, wanted->whole, varies);
    if (!status) {
        *table = rx_packed_new(leads ? count : 1, wanted->row, varies, (uint32_t)wanted->bytes);
        size_t rows = rx_max(leads ? count : 0, (size_t)win->local_size);
        if (*table)
            entries = calloc(rx_max(rows, 1), sizeof(int32_t) + (*table)->width);
        status = agree_on_memory(self, entries);
    }
    if (!status) {
        rx_packed_set(*table, 0, wanted->row);
        status = rx_setup_exchanged(
            self, exchange_rows(self, leaders, wanted->per_node, *table, entries));
    }
    if (!status && wanted->sorted)
        rx_packed_sort(*table);
    free(varies);
    free(entries);
    return status;
}

static bool publish(const rx_packed *table, rx_segment *segment, rx_segment_shape shape, bool named)
{
    if (rx_segment_create(segment, shape, named) || rx_segment_reserve(segment, 0, shape.size))
        return false;
    memcpy(segment->memory, table, shape.size);
    return true;
}

/* Collective on the node. A rank that gives a `copy` gets the leader's table in it. */
static rx_status send_copies(const rx_setup *self, const rx_packed *table, void *copy, size_t size)
{
    bool *wants = (bool *)self->segment_infos; /* they are done with, and have room for each rank */
    wants[self->win->local_rank] = copy;
    rx_status status = rx_allgather(&self->node, wants, sizeof *wants);
    for (int local = 1; !status && rx_setup_leads(self) && local < self->node.size; local++)
        status = wants[local] ? rx_team_send(&self->node, local, table, size) : RX_OK;
    return !status && copy ? rx_team_receive(&self->node, 0, copy, size) : status;
}

/* Collective on the node. Takes over the table. A rank that cannot reach the leader's segment gets
 * a copy of its own. */
static rx_status share_with_node(rx_setup *self, rx_packed *table, rx_listing *listing)
{
    bool leads = rx_setup_leads(self), named = self->sharing == RX_SHARE_NAMED;
    rx_segment *segment = &listing->segment;
    struct {
        rx_segment_key key;
        uint64_t size;
    } news = {.size = leads ? rx_packed_size(table) : 0}, spare;
    rx_segment_shape shape = {named ? rx_setting_text(rx_settings.backing_directory) : NULL,
                              news.size, 0, news.size, false};
    bool shared = leads && self->node.size > 1 && publish(table, segment, shape, named);
    if (shared)
        news.key = segment->key;
    rx_status status = rx_allreduce_bits(&self->node, &news, &spare, sizeof news);
    shape.size = news.size;
    if (!status && !leads && news.key.pid)
        shared = !rx_segment_attach(segment, shape, news.key);
    void *copy = status || leads || shared ? NULL : malloc(news.size);
    if (!status)
        status = send_copies(self, table, copy, news.size);
    rx_segment_seal(segment, shape.directory);
    if (!shared)
        rx_segment_release(segment);
    listing->rows = shared ? (const rx_packed *)segment->memory : leads ? table : copy;
    if (listing->rows != table)
        free(table);
    return rx_setup_exchanged(self, status);
}

static rx_status gather_large(rx_setup *self, const rx_gathering *tables, int count)
{
    leader_team leaders;
    rx_status status = form_leader_team(self, &leaders);
    bool complete = true;
    for (int i = 0; !status && i < count; i++) {
        rx_packed *table = NULL;
        status = gather_on_leaders(self, &leaders, &tables[i], &table);
        if (status)
            free(table);
        else
            status = share_with_node(self, table, tables[i].listing);
        complete = complete && tables[i].listing->rows;
    }
    free(leaders.starts);
    return status ? status : agree_on_memory(self, complete);
}

rx_status rx_gather(rx_setup *self, const rx_gathering *tables, int count)
{
    rx_status status = rx_setup_is_small(self) ? RX_OK : gather_large(self, tables, count);
    for (int i = 0; !status && rx_setup_is_small(self) && i < count; i++)
        status = gather_on_all(self, &tables[i]);
    return status;
}
