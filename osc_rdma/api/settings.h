/* The MCA parameters and performance variables. */
#ifndef RX_API_SETTINGS_H
#define RX_API_SETTINGS_H

#include "host/ompi.h"

typedef struct {
    int priority;
    int routes; /* a bit for each rx_route_kind */
    char *btls;
    char *backing_directory;
    bool progress_thread, disable_hmem;
    bool reuse_segments, no_locks, acc_single_intrinsic;
    size_t minimum_memory_alignment;
} rx_settings_type;

extern rx_settings_type rx_settings;

int rx_settings_register(const mca_base_component_t *component);
void rx_counters_register(const mca_base_component_t *component);

#endif
