/* An RDMA BTL that windows have selected, and memory registration with it.
 *
 * The BTL alone decides whether memory is registered: if it can register, it needs to, however
 * many nodes the window spans. */
#ifndef RX_WINDOW_RAIL_H
#define RX_WINDOW_RAIL_H

#include "core/mutex.h"
#include "host/btl.h"

enum {
    RX_MAX_RAILS = 4,
    RX_NO_RAIL = -1
};

typedef struct {
    rx_btl *btl;
    int index;          /* what peers name this rail by */
    size_t handle_size; /* 0 if the BTL does not register */
    /* Transfers start and end on multiples of these. */
    size_t put_unit, get_unit;
    size_t put_limit, get_limit;
    struct rx_bounce_pool *pool; /* the rdma route's */
} rx_rail;

/* How often memory has been registered and released, in all windows. */
extern rx_word rx_registrations, rx_deregistrations;

/* The same rail for the same BTL, until MPI ends. */
rx_rail *rx_rail_for(rx_btl *btl);
/* NULL past the last one. */
rx_rail *rx_rail_at(int index);
void rx_rails_forget(void);

RX_INLINE bool rx_rail_registers(const rx_rail *rail)
{
    return rail && rail->btl->btl_register_mem;
}

/* Gives no handle, and no error, where none is needed: with no rail, no bytes, or a BTL that does
 * not register. The range is widened to the rail's units, which stays within its pages. */
rx_status rx_rail_register(const rx_rail *rail, uint64_t address, uint64_t size, uint32_t access,
                           rx_handle **handle);
/* The same for memory that peers access: with every right, unless it is read-only and the BTL
 * minds. */
rx_status rx_rail_expose(const rx_rail *rail, uint64_t address, uint64_t size, bool read_only,
                         rx_handle **handle);
/* Clears `*handle`, which may be NULL already. */
void rx_rail_deregister(const rx_rail *rail, rx_handle **handle);

/* Writes the bytes that peers need of a handle, if there is one. */
void rx_rail_export(const rx_rail *rail, const rx_handle *handle, void *bytes);

#endif
