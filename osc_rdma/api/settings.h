/* The MCA parameters and performance variables. */
#ifndef RX_API_SETTINGS_H
#define RX_API_SETTINGS_H

#include "host/ompi.h"

typedef struct {
    int priority;
    int routes; /* a bit for each rx_route_kind */
    char *btls;
    bool btls_optional; /* they came by stock osc/rdma's name, where they are only a preference */
    char *backing_directory;
    bool progress_thread, report, disable_hmem;
    double stall_seconds;
    bool reuse_segments, no_locks, acc_single_intrinsic;
    size_t minimum_memory_alignment;
} rx_settings_type;

extern rx_settings_type rx_settings;

int rx_settings_register(const mca_base_component_t *component);
/* The name of a parameter without its prefix, from 0. NULL after the last. */
const char *rx_settings_name(size_t index);

void rx_counters_register(void);

#endif
