#include "route/batch/numbers.h"

#include <stdlib.h>

/* Both count calls that have a list. A list keeps its number for FRESH_FOR after its last use, so a
 * program that goes round more lists than there are numbers leaves the same ones in the table. A
 * list that the target has not kept is sent again only after SENT_AGAIN_AFTER. */
enum {
    FRESH_FOR = 256,
    SENT_AGAIN_AFTER = 64
};

static bool is_at_rest(const rx_number *number, uint64_t finished)
{
    return !number->users && number->goal <= finished;
}

/* If ours is the only hold on a list, its type has been freed. */
static bool is_free(const rx_numbers *self, int index, uint64_t finished)
{
    const rx_compiled *list = self->table.lists[index];
    const rx_number *number = &self->numbers[index];
    return !list || (is_at_rest(number, finished) &&
                     (list->holds == 1 || self->clock - number->last_use > FRESH_FOR));
}

static int find(const rx_numbers *self, const rx_compiled *list)
{
    for (int index = 0; index < RX_TABLE_LAYOUTS; index++) {
        if (self->table.lists[index] == list)
            return index;
    }
    return RX_NO_NUMBER;
}

static int assign(rx_numbers *self, rx_compiled *list, uint64_t finished)
{
    for (int index = 0; index < RX_TABLE_LAYOUTS; index++) {
        if (!is_free(self, index, finished))
            continue;
        rx_compiled_drop(self->table.lists[index]);
        self->table.lists[index] = rx_compiled_hold(list);
        self->numbers[index] =
            (rx_number){.users = 1, .last_use = self->clock, .sent = self->clock};
        return index;
    }
    return RX_NO_NUMBER;
}

int rx_numbers_choose(rx_layout_table **table, rx_compiled *list, uint64_t finished)
{
    rx_numbers *self = *table ? (rx_numbers *)*table : calloc(1, sizeof *self);
    if (!self)
        return RX_NO_NUMBER;
    if (!*table)
        *table = &self->table;
    self->clock++;
    int index = find(self, list);
    if (index == RX_NO_NUMBER)
        return assign(self, list, finished);
    rx_number *number = &self->numbers[index];
    number->last_use = self->clock;
    if (!number->kept) {
        if (!is_at_rest(number, finished) || self->clock - number->sent < SENT_AGAIN_AFTER)
            return RX_NO_NUMBER;
        number->sent = self->clock;
    }
    number->users++;
    return index;
}

void rx_numbers_delete(rx_layout_table *table)
{
    for (int index = 0; table && index < RX_TABLE_LAYOUTS; index++)
        rx_compiled_drop(table->lists[index]);
    free(table);
}
