/* What a program asks of a new window, by argument and by hint. The rest is in rx_settings. */
#ifndef RX_SETUP_PARAMS_H
#define RX_SETUP_PARAMS_H

#include "host/ompi.h"

typedef struct {
    ompi_communicator_t *comm;
    int flavor;
    void *base;
    uint64_t size;
    int64_t disp_unit;
    opal_info_t *info;

    /* From the hints. */
    uint64_t alignment;
    bool noncontiguous, single_intrinsic, unreserved;
} rx_params;

#endif
