#include "setup/gather.h"

#include <stdlib.h>

/* Collective. `room` has four times the bytes of a row, and starts with the answer. */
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

rx_status rx_gather(rx_setup *self, const void *row, size_t bytes, size_t whole, rx_packed **table)
{
    unsigned char *varies = NULL;
    rx_status status = RX_OK;
    *table = NULL;
    if (!rx_setup_is_small(self)) {
        varies = malloc(4 * bytes);
        status = agree_on_memory(self, varies);
        if (!status)
            status = find_varying(self, row, bytes, whole, varies);
    }
    if (!status) {
        *table = rx_packed_new((uint64_t)self->win->size, row, varies, (uint32_t)bytes);
        status = agree_on_memory(self, *table);
    }
    free(varies);
    if (!status) {
        rx_packed_set(*table, (uint64_t)self->win->rank, row);
        status = rx_setup_exchanged(
            self, rx_allgather(&self->all, rx_packed_row(*table, 0), (*table)->width));
    }
    if (status) {
        free(*table);
        *table = NULL;
    }
    return status;
}

static bool publish(const rx_packed *table, rx_segment *segment, rx_segment_shape shape, bool named)
{
    if (rx_segment_create(segment, shape, named) || rx_segment_reserve(segment, 0, shape.size))
        return false;
    memcpy(segment->memory, table, shape.size);
    return true;
}

void rx_keep_for_node(rx_setup *self, rx_packed *table, rx_listing *listing)
{
    *listing = (rx_listing){.rows = table};
    if (rx_setup_is_small(self) || self->win->local_size == 1)
        return;
    bool named = self->sharing == RX_SHARE_NAMED;
    rx_segment *segment = &listing->segment;
    rx_segment_shape shape = {named ? rx_setting_text(rx_settings.backing_directory) : NULL,
                              rx_packed_size(table), 0, rx_packed_size(table), false};
    bool shared = rx_setup_leads(self) && publish(table, segment, shape, named);
    rx_segment_key key = shared ? segment->key : (rx_segment_key){0}, spare;
    if (!rx_allreduce_bits(&self->node, &key, &spare, sizeof key) && key.pid && !shared)
        shared = !rx_segment_attach(segment, shape, key);
    rx_team_barrier(&self->node);
    rx_segment_seal(segment, shape.directory);
    if (!shared) {
        rx_segment_release(segment);
        return;
    }
    listing->rows = (const rx_packed *)segment->memory;
    free(table);
}
