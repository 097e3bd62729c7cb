#include "net/pml/reduce.h"

static void merge_bits(void *data, const void *other, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)data)[i] |= ((const unsigned char *)other)[i];
}

static void merge_max(void *data, const void *other, size_t size)
{
    (void)size;
    *(uint64_t *)data = rx_max(*(uint64_t *)data, *(const uint64_t *)other);
}

rx_status rx_allreduce_bits(const rx_team *team, void *bits, void *spare, size_t size)
{
    return rx_allreduce(team, bits, spare, size, merge_bits);
}

rx_status rx_allreduce_or(const rx_team *team, bool *flag)
{
    bool spare;
    return rx_allreduce_bits(team, flag, &spare, sizeof spare);
}

rx_status rx_allreduce_max(const rx_team *team, uint64_t *value)
{
    uint64_t spare;
    return rx_allreduce(team, value, &spare, sizeof spare, merge_max);
}
