#include "api/settings.h"

#include <stdlib.h>

#include "api/name.h"
#include "window/window.h"

/* Stock osc/rdma has 101 in Open MPI 4.1, and osc/sm has 100. */
enum {
    DEFAULT_PRIORITY = 110,
    DEFAULT_STALL_SECONDS = 60
};

rx_settings_type rx_settings;

/* Stock osc/rdma's parameters that rdmax has no use for, with stock's defaults. */
typedef struct {
    bool acc_use_amo;
    unsigned network_max_amo, buffer_size, max_attach;
    int locking_mode;
    char *mtls;
} unneeded_type;

static unneeded_type unneeded;

#define UNNEEDED "Accepted from osc/rdma and ignored: "

typedef struct {
    const char *name;
    mca_base_var_type_t type;
    mca_base_var_info_lvl_t level;
    void *storage;
    const char *help;
} parameter;

static const parameter parameters[] = {
    {"priority", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_1, &rx_settings.priority,
     "Rank among the one-sided components; the highest serves a window"},
    {"routes", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_1, &rx_settings.routes,
     "Routes by which other ranks may be reached"},
    {"btls", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_1, (void *)&rx_settings.btls,
     "RDMA BTLs to choose from, best first. The chosen one carries every transfer to memory that "
     "is not mapped, on one node too. Empty: choose automatically, and only between nodes"},
    {"backing_directory", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_1,
     (void *)&rx_settings.backing_directory,
     "Folder for the memory that the ranks of a node share"},
    {"progress_thread", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.progress_thread,
     "Serve other nodes from a thread while the program computes. Makes all of MPI take locks"},
    {"report", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.report,
     "Print how each window is served and why, and each rank's operations, bytes, round trips and "
     "waiting at the end"},
    {"stall_seconds", MCA_BASE_VAR_TYPE_DOUBLE, OPAL_INFO_LVL_1, &rx_settings.stall_seconds,
     "Say what a call is waiting for once it has waited this long. 0: never"},
    {"disable_hmem", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.disable_hmem,
     "Stage windows in device memory through host memory, even if the BTL says it reaches them"},
    {"reuse_segments", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.reuse_segments,
     "Keep the memory of a few small freed windows, so that creating their like is fast"},
    {"no_locks", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.no_locks,
     "Default of the info key no_locks"},
    {"acc_single_intrinsic", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5,
     &rx_settings.acc_single_intrinsic,
     "Default of the info key acc_single_intrinsic: accumulates have one element each, so the rdma "
     "route should use the network's atomics and no lock"},
    {"minimum_memory_alignment", MCA_BASE_VAR_TYPE_SIZE_T, OPAL_INFO_LVL_5,
     &rx_settings.minimum_memory_alignment,
     "Least alignment of allocated windows, in bytes; a power of two"},
    {"acc_use_amo", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_9, &unneeded.acc_use_amo,
     UNNEEDED "the network's atomics are used only where they are right"},
    {"network_max_amo", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.network_max_amo,
     UNNEEDED "atomicity never depends on the count"},
    {"buffer_size", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.buffer_size,
     UNNEEDED "transfers of any size pass through fixed buffers"},
    {"max_attach", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.max_attach,
     UNNEEDED "any number of regions can be attached"},
    {"locking_mode", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_9, &unneeded.locking_mode,
     UNNEEDED "MPI_Win_lock_all always locks on demand"},
    {"mtls", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_9, (void *)&unneeded.mtls,
     UNNEEDED "the choice of routes follows from the PML and the BTLs"},
};

static mca_base_var_enum_flag_t *routes_enumeration(void)
{
    mca_base_var_enum_value_flag_t values[RX_ROUTE_COUNT + 1] = {{0}};
    for (int route = 0; route < RX_ROUTE_COUNT; route++)
        values[route] = (mca_base_var_enum_value_flag_t){1 << route, rx_route_names[route], 0};
    mca_base_var_enum_flag_t *made = NULL;
    mca_base_var_enum_create_flag("osc_rdmax_routes", values, &made);
    return made;
}

static mca_base_var_enum_t *locking_enumeration(void)
{
    static const mca_base_var_enum_value_t values[] = {
        {0, "two_level"}, {1, "on_demand"}, {0, NULL}};
    mca_base_var_enum_t *made = NULL;
    mca_base_var_enum_create("osc_rdmax_locking_mode", values, &made);
    return made;
}

/* Returns the index, or an error. */
static int register_one(const mca_base_component_t *component, const parameter *self,
                        mca_base_var_enum_t *choices)
{
    int index =
        mca_base_component_var_register(component, self->name, self->help, self->type, choices, 0,
                                        0, self->level, MCA_BASE_VAR_SCOPE_GROUP, self->storage);
    if (index >= 0 && rx_is_renamed())
        mca_base_var_register_synonym(index, "ompi", "osc", RX_OWN_NAME, self->name, 0);
    return index;
}

const char *rx_settings_name(size_t index)
{
    return index < RX_COUNT_OF(parameters) ? parameters[index].name : NULL;
}

int rx_settings_register(const mca_base_component_t *component)
{
    rx_settings = (rx_settings_type){
        .priority = DEFAULT_PRIORITY,
        .routes = (1 << RX_ROUTE_COUNT) - 1,
        .btls = "",
        .backing_directory = "/dev/shm",
        .btls_optional = rx_is_renamed() && !getenv("OMPI_MCA_osc_" RX_OWN_NAME "_btls"),
        .stall_seconds = DEFAULT_STALL_SECONDS,
        .reuse_segments = true,
        .minimum_memory_alignment = rx_page_size(),
    };
    unneeded = (unneeded_type){true, 32, 32768, 64, 0, ""};
    mca_base_var_enum_flag_t *routes = routes_enumeration();
    mca_base_var_enum_t *locking = locking_enumeration();
    int index = routes && locking ? 0 : OMPI_ERR_OUT_OF_RESOURCE;
    for (size_t i = 0; index >= 0 && i < RX_COUNT_OF(parameters); i++) {
        const parameter *self = &parameters[i];
        mca_base_var_enum_t *choices = self->storage == &rx_settings.routes ? &routes->super : NULL;
        index = register_one(component, self,
                             self->storage == &unneeded.locking_mode ? locking : choices);
    }
    if (locking)
        OBJ_RELEASE(locking);
    if (routes)
        OBJ_RELEASE(routes);
    return index < 0 ? index : OMPI_SUCCESS;
}
