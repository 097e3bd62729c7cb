#include "setup/network_addresses.h"

#include <stdlib.h>

#include "core/part.h"
#include "net/address_table.h"
#include "setup/gather.h"
#include "setup/survey.h"

typedef struct address_exchange {
    struct address_exchange *next;
    rx_listing addresses;
} address_exchange;

static address_exchange *_Atomic all;

static void lack_memory(rx_setup *self, const rx_carrier *carrier)
{
    rx_setup_fail(self, RX_ERR_MEMORY,
                  "cannot exchange the addresses of %s. Free other windows or data.",
                  carrier->name);
}

/* Takes over `added`. A failure is shared in the next exchange. */
static void keep(rx_setup *self, const rx_carrier *carrier, address_exchange *added)
{
    for (added->next = all; !atomic_compare_exchange_weak(&all, &added->next, added);)
        continue;
    if (rx_address_table_learn(carrier->address_table, added->addresses.rows))
        lack_memory(self, carrier);
}

rx_status rx_network_addresses_exchange(rx_setup *self)
{
    const rx_carrier *carrier = rx_survey_common_carrier(self);
    bool needed = carrier->address_table && !(self->flags & RX_FLAG_ACQUAINTED);
    /* The flags are part of a segment's shape. Setting this one gives the first window the shape of
     * later ones, which can then reuse its segment. */
    self->flags |= RX_FLAG_ACQUAINTED;
    if (!needed)
        return RX_OK;
    uint64_t longest = carrier->address(NULL);
    rx_status status = rx_setup_exchanged(self, rx_allreduce_max(&self->all, &longest));
    if (status)
        return status;
    void *own = calloc(1, longest);
    address_exchange *added = calloc(1, sizeof *added);
    if (own && added)
        carrier->address(own);
    else
        lack_memory(self, carrier);
    status = rx_setup_agree(self);
    if (!status && own && added)
        status = rx_gather(
            self, &(rx_gathering){own, longest, .sorted = true, .listing = &added->addresses}, 1);
    free(own);
    if (!status && added) {
        keep(self, carrier, added);
        return RX_OK;
    }
    if (added)
        rx_listing_release(&added->addresses);
    free(added);
    return status;
}

static void stop_part(void)
{
    for (address_exchange *each = atomic_exchange(&all, NULL), *next; each; each = next) {
        next = each->next;
        rx_listing_release(&each->addresses);
        free(each);
    }
}

RX_PART(RX_STAGE_SEGMENTS, NULL, stop_part);
