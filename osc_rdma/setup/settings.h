/* The MCA parameters. */
#ifndef RX_SETUP_SETTINGS_H
#define RX_SETUP_SETTINGS_H

#include "host/ompi.h"

enum {
    RX_TWO_LEVEL,
    RX_ON_DEMAND
};

/* Stock osc/rdma has 101 in Open MPI 4.1, and osc/sm has 100. */
enum {
    RX_DEFAULT_PRIORITY = 110
};

#define RX_DEFAULT_DIRECTORY "/dev/shm"

typedef struct {
    int priority;
    int routes; /* a bit for each rx_route_kind */
    char *btls;
    bool btls_optional; /* they came by stock osc/rdma's name, where they are only a preference */
    char *backing_directory;
    char *report_file, *profile;
    bool check, check_aborts, check_delay, check_loads;
    size_t check_memory;
    int check_pause;
    bool progress_thread, tcp, libfabric, report, stall_aborts, disable_hmem;
    double stall_seconds;
    bool share_alloc_mem, reuse_segments, reserve_memory, no_locks, lazy_locks,
        acc_single_intrinsic;
    bool reserve_memory_is_set, progress_thread_is_set;
    bool shortcuts;
    int locking_mode;
    int ucx_offload, libfabric_offload; /* each an rx_offload */
    size_t minimum_memory_alignment;
    unsigned small_ranks;
    char fault[384]; /* the first wrong value, with its remedy; or empty */
} rx_settings_type;

extern rx_settings_type rx_settings;

/* Open MPI gives NULL for an empty text. */
RX_INLINE const char *rx_setting_text(const char *value)
{
    return value ? value : "";
}

int rx_settings_register(const mca_base_component_t *component);
/* The name of a parameter without its prefix, from 0. NULL after the last. */
const char *rx_settings_name(size_t index);

#endif
