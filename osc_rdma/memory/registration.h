/* Registering memory with the network that a window has selected.
 *
 * The selected network alone decides whether memory is registered: a BTL that can register needs
 * it, however many nodes the window spans. `rma` is NULL where none is selected. */
#ifndef RX_MEMORY_REGISTRATION_H
#define RX_MEMORY_REGISTRATION_H

#include "net/rma.h"

/* How often memory has been registered and released, in all windows. */
extern rx_word rx_registrations, rx_deregistrations;

RX_INLINE bool rx_rma_registers(const rx_rma *rma)
{
    return rma && rma->can.registers;
}

/* The room that a packed key takes in an array. */
RX_INLINE size_t rx_key_room(const rx_rma *rma)
{
    return rma ? rx_round_up(rma->can.key_size, sizeof(uint64_t)) : 0;
}

/* The part of that room which a key of host memory can use. The rest of such a key is zeros. */
RX_INLINE size_t rx_host_key_room(const rx_rma *rma)
{
    return rx_min(rx_key_room(rma), RX_LARGEST_HOST_KEY);
}

/* Gives no registration, and no error, where none is needed or there are no bytes. The range is
 * widened to the network's units, which stays within its pages. */
rx_status rx_register(const rx_rma *rma, uint64_t address, uint64_t size, unsigned rights,
                      rx_registration **registration);
/* Registers memory that peers access. It gets every right, unless it is read-only and the network
 * refuses that. */
rx_status rx_register_exposed(const rx_rma *rma, uint64_t address, uint64_t size, bool read_only,
                              rx_registration **registration);
/* Clears `*registration`, which may be NULL already. */
void rx_deregister(const rx_rma *rma, rx_registration **registration);

/* Writes the remote key of a registration, if there is one. */
void rx_pack_key(const rx_rma *rma, const rx_registration *registration, void *key);

/* Writes only the first rx_host_key_room bytes. */
void rx_pack_host_key(const rx_rma *rma, const rx_registration *registration, void *key);

#endif
