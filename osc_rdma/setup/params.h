/* What a program asks of a new window, by argument and by hint. The rest is in rx_settings. */
#ifndef RX_SETUP_PARAMS_H
#define RX_SETUP_PARAMS_H

#include "host/ompi.h"

/* What rdmax_reserve_memory says of the pages of allocated memory. */
typedef enum {
    RX_RESERVE_IF_NEEDED, /* nothing: only where a full file system could otherwise be SIGBUS */
    RX_RESERVE_ALWAYS,
    RX_RESERVE_NEVER /* and the size need not fit the machine */
} rx_reserving;

typedef struct {
    ompi_communicator_t *comm;
    int flavor;
    void *base;
    uint64_t size;
    int64_t disp_unit;
    opal_info_t *info;

    /* From the hints. */
    uint64_t alignment;
    uint32_t counters; /* room for notification counters: a power of two, or 0 */
    bool noncontiguous, single_intrinsic;
    rx_reserving reserving;
} rx_params;

#endif
