#include "setup/exchange.h"

_Static_assert(sizeof(rx_addresses) >= sizeof(rx_setup_info), "the third record is the largest");

rx_status rx_exchange(const rx_setup *self, const void *mine, size_t size, void *all, void *any)
{
    const rx_team *team = rx_setup_is_small(self) ? &self->all : &self->node;
    memcpy(self->records + (size_t)team->own * size, mine, size);
    rx_status status = rx_allgather(team, self->records, size);

    /* Of each word, the bits that some record has, and those that some record lacks. */
    uint64_t bits[sizeof(rx_addresses) / sizeof(uint64_t)][2], spare[RX_COUNT_OF(bits)][2];
    size_t words = size / sizeof(uint64_t);
    RX_ASSERT(size % sizeof(uint64_t) == 0);
    memset(bits, 0, words * sizeof *bits);
    for (size_t place = 0; !status && place < (size_t)team->size; place++) {
        const uint64_t *record = (const uint64_t *)(self->records + place * size);
        for (size_t i = 0; i < words; i++) {
            bits[i][0] |= record[i];
            bits[i][1] |= ~record[i];
        }
    }
    if (!status && team->size < self->win->size)
        status = rx_allreduce_bits(&self->all, bits, spare, words * sizeof *bits);
    for (size_t i = 0; i < words; i++) {
        uint64_t common = ~bits[i][1];
        memcpy((char *)any + i * sizeof common, &bits[i][0], sizeof common);
        memcpy((char *)all + i * sizeof common, &common, sizeof common);
    }
    return rx_setup_exchanged(self, status);
}
