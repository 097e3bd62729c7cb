#include "setup/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include <opal/mca/base/mca_base_vari.h>

#include "host/name.h"
#include "host/sampled_peers.h"
#include "net/rma.h"
#include "setup/routes.h"

enum {
    DEFAULT_CHECK_MEMORY = 128 << 20,
    DEFAULT_CHECK_PAUSE = 10,
    DEFAULT_STALL_SECONDS = 60
};

rx_settings_type rx_settings;

/* Stock osc/rdma's parameters that rdmax has no use for, with stock's defaults. */
typedef struct {
    bool acc_use_amo;
    unsigned network_max_amo, buffer_size, max_attach;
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
     "RDMA BTLs, ucp or libfabric to choose from, best first. The chosen one carries every "
     "transfer to "
     "memory that "
     "is not mapped, on one node too. Empty: choose automatically, and only between nodes"},
    {"backing_directory", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_1,
     (void *)&rx_settings.backing_directory,
     "Folder for the memory that the ranks of a node share. The default is used only for reserved "
     "memory, and where the ranks cannot share memory that is in no file system"},
    {"progress_thread", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.progress_thread,
     "Serve other nodes from a thread while the program computes. If set to true in a program with "
     "MPI_THREAD_MULTIPLE, it also drives the PML, the BTLs and device memory"},
    {"tcp", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.tcp,
     "Use TCP connections of rdmax's own in place of btl/tcp's, which the progress thread cannot "
     "serve"},
    {"report", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.report,
     "Print how each window is served and why, and each rank's operations, bytes, round trips and "
     "waiting at the end"},
    {"report_file", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_5, (void *)&rx_settings.report_file,
     "Turn the report on, and append it to this file. %r stands for the world rank"},
    {"check", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.check,
     "Report races, false assertions and other faults in the program's use of RMA"},
    {"check_aborts", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.check_aborts,
     "Check, and end the job at the first report"},
    {"check_delay", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.check_delay,
     "Check, and hold back every operation until a call must complete it"},
    {"check_loads", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.check_loads,
     "Check, and also watch the program's own loads and stores"},
    {"check_memory", MCA_BASE_VAR_TYPE_SIZE_T, OPAL_INFO_LVL_5, &rx_settings.check_memory,
     "Bytes that checking may use in each process, after which it forgets the oldest accesses"},
    {"check_pause", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_5, &rx_settings.check_pause,
     "Milliseconds for which check_loads pauses a thread at each new place, to see whether the "
     "others wait for it. 0: never"},
    {"profile", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_1, (void *)&rx_settings.profile,
     "Write a trace for Perfetto to NAME.json, and a summary of each window to NAME.txt. With %r "
     "for the world rank, each process writes its own"},
    {"stall_seconds", MCA_BASE_VAR_TYPE_DOUBLE, OPAL_INFO_LVL_1, &rx_settings.stall_seconds,
     "Say what a call is waiting for once it has waited this long. 0: never"},
    {"stall_aborts", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_1, &rx_settings.stall_aborts,
     "End the job after a stall report"},
    {"disable_hmem", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.disable_hmem,
     "Stage windows in device memory through host memory, even if the BTL says it reaches them"},
    {"ucx_offload", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_5, &rx_settings.ucx_offload,
     "What UCX's card does without its target. probe: find out. nothing: send messages. transfers: "
     "puts and gets. atomics: those and atomics. Too high a claim makes operations wait for ranks "
     "to call MPI"},
    {"libfabric", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.libfabric,
     "Under pml/cm with mtl/ofi, use an endpoint of rdmax's own in place of btl/ofi and the PML"},
    {"libfabric_offload", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_5, &rx_settings.libfabric_offload,
     "What libfabric's card does without its target, as for osc_rdmax_ucx_offload"},
    {"share_alloc_mem", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.share_alloc_mem,
     "Serve every MPI_Alloc_mem with memory that the node's ranks can map, so that windows over it "
     "are as fast as allocated ones. A forked child then shares that memory"},
    {"reuse_segments", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.reuse_segments,
     "Keep the memory of a few small freed windows, so that creating their like is fast"},
    {"reserve_memory", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.reserve_memory,
     "Default of the info key rdmax_reserve_memory. true: allocated windows get their pages at "
     "creation. false: on first use, and they may be larger than the machine's memory. Unset: on "
     "first use, unless they lie in a file system"},
    {"locking_mode", MCA_BASE_VAR_TYPE_INT, OPAL_INFO_LVL_5, &rx_settings.locking_mode,
     "two_level: MPI_Win_lock_all holds every lock when it returns. on_demand: it locks each rank "
     "on first use, which can deadlock against exclusive locks"},
    {"lazy_locks", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.lazy_locks,
     "Default of the info key rdmax_lazy_locks: MPI_Win_lock may return before the lock is held, "
     "which saves a round trip on the message route"},
    {"no_locks", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5, &rx_settings.no_locks,
     "Default of the info key no_locks"},
    {"acc_single_intrinsic", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_5,
     &rx_settings.acc_single_intrinsic,
     "Default of the info key acc_single_intrinsic: accumulates have one element each, so the rdma "
     "route should use the network's atomics and no lock"},
    {"minimum_memory_alignment", MCA_BASE_VAR_TYPE_SIZE_T, OPAL_INFO_LVL_5,
     &rx_settings.minimum_memory_alignment,
     "Least alignment of allocated windows, in bytes; a power of two"},
    {"small_ranks", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &rx_settings.small_ranks,
     "Up to so many ranks, each keeps its own directory of a window, and looks at all others when "
     "it is made. The limits on a rank's shared state and table of peers follow from it"},
    {"shortcuts", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_9, &rx_settings.shortcuts,
     "false: every data call, lock and record takes the general path. For tests and timings"},
    {"acc_use_amo", MCA_BASE_VAR_TYPE_BOOL, OPAL_INFO_LVL_9, &unneeded.acc_use_amo,
     UNNEEDED "the network's atomics are used only where they are right"},
    {"network_max_amo", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.network_max_amo,
     UNNEEDED "atomicity never depends on the count"},
    {"buffer_size", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.buffer_size,
     UNNEEDED "transfers of any size pass through fixed buffers"},
    {"max_attach", MCA_BASE_VAR_TYPE_UNSIGNED_INT, OPAL_INFO_LVL_9, &unneeded.max_attach,
     UNNEEDED "any number of regions can be attached"},
    {"mtls", MCA_BASE_VAR_TYPE_STRING, OPAL_INFO_LVL_9, (void *)&unneeded.mtls,
     UNNEEDED "the choice of routes follows from the PML and the BTLs"},
};

static mca_base_var_enum_flag_t *routes_enumeration(void)
{
    mca_base_var_enum_value_flag_t values[RX_ROUTE_COUNT + 1] = {{0}};
    for (int route = 0; route < RX_ROUTE_COUNT; route++)
        values[route] = (mca_base_var_enum_value_flag_t){1 << route, rx_routes[route]->name, 0};
    mca_base_var_enum_flag_t *made = NULL;
    mca_base_var_enum_create_flag("osc_rdmax_routes", values, &made);
    return made;
}

static const mca_base_var_enum_value_t locking_modes[] = {
    {RX_TWO_LEVEL, "two_level"}, {RX_ON_DEMAND, "on_demand"}, {0, NULL}};

static const mca_base_var_enum_value_t offloads[] = {{RX_OFFLOAD_UNKNOWN, "probe"},
                                                     {RX_OFFLOAD_NOTHING, "nothing"},
                                                     {RX_OFFLOAD_TRANSFERS, "transfers"},
                                                     {RX_OFFLOAD_ATOMICS, "atomics"},
                                                     {0, NULL}};

/* The values that a parameter takes, to be released; or NULL if it is no choice. */
static mca_base_var_enum_t *choices_for(const parameter *self)
{
    mca_base_var_enum_t *made = NULL;
    if (self->storage == &rx_settings.routes)
        made = (mca_base_var_enum_t *)routes_enumeration();
    else if (self->storage == &rx_settings.locking_mode)
        mca_base_var_enum_create("osc_rdmax_locking_mode", locking_modes, &made);
    else if (self->storage == &rx_settings.ucx_offload)
        mca_base_var_enum_create("osc_rdmax_ucx_offload", offloads, &made);
    else if (self->storage == &rx_settings.libfabric_offload)
        mca_base_var_enum_create("osc_rdmax_libfabric_offload", offloads, &made);
    return made;
}

/* The value as the user wrote it, or NULL. */
static const char *text_of(const mca_base_var_t *variable)
{
    const char *names[] = {variable->mbv_long_name, variable->mbv_full_name};
    for (size_t i = 0; i < RX_COUNT_OF(names); i++) {
        char name[128];
        (void)snprintf(name, sizeof name, "OMPI_MCA_%s", names[i]);
        if (getenv(name))
            return getenv(name);
    }
    const mca_base_var_file_value_t *line = (void *)variable->mbv_file_value;
    return line ? line->mbvfv_value : NULL;
}

/* Open MPI reads as much of a number as it can, and ignores the rest in silence. */
static bool is_number(const char *text, mca_base_var_type_t type)
{
    char *end;
    if (type == MCA_BASE_VAR_TYPE_DOUBLE)
        return strtod(text, &end) >= 0 && end != text && !*end;
    bool fits = strtoll(text, &end, 0) >= 0 || type == MCA_BASE_VAR_TYPE_INT;
    return fits && end != text && (!*end || (strchr("kKmMgG", *end) && !end[1]));
}

/* A component that fails to register is dropped, and another then serves the windows with no word
 * of it. So a wrong value is noted here, and makes each creation fail. */
static void check_value(const char *component, const parameter *self, bool is_choice, int outcome)
{
    const mca_base_var_t *variable = NULL;
    mca_base_var_get(mca_base_var_find("ompi", "osc", component, self->name), &variable);
    const char *text = variable ? text_of(variable) : NULL;
    bool numeric = !is_choice && self->type != MCA_BASE_VAR_TYPE_STRING &&
                   self->type != MCA_BASE_VAR_TYPE_BOOL;
    if (*rx_settings.fault || (outcome >= 0 && (!numeric || !text || is_number(text, self->type))))
        return;
    (void)snprintf(rx_settings.fault, sizeof rx_settings.fault,
                   "\"%.100s\" is no value for osc_%s_%s. Correct or unset it; \"ompi_info --param "
                   "osc %s --level 9\" lists what it takes.",
                   text ? text : "", component, self->name, RX_COMPONENT_NAME);
}

static void register_one(const mca_base_component_t *component, const parameter *self,
                         mca_base_var_enum_t *choices)
{
    int index =
        mca_base_component_var_register(component, self->name, self->help, self->type, choices, 0,
                                        0, self->level, MCA_BASE_VAR_SCOPE_GROUP, self->storage);
    check_value(RX_COMPONENT_NAME, self, choices, index);
    if (index >= 0 && rx_is_renamed())
        check_value(
            RX_OWN_NAME, self, choices,
            mca_base_var_register_synonym(index, "ompi", "osc", RX_OWN_NAME, self->name, 0));
}

const char *rx_settings_name(size_t index)
{
    return index < RX_COUNT_OF(parameters) ? parameters[index].name : NULL;
}

static bool is_set(const char *name)
{
    mca_base_var_source_t source = MCA_BASE_VAR_SOURCE_DEFAULT;
    mca_base_var_get_value(mca_base_var_find("ompi", "osc", RX_COMPONENT_NAME, name), NULL, &source,
                           NULL);
    return source != MCA_BASE_VAR_SOURCE_DEFAULT;
}

int rx_settings_register(const mca_base_component_t *component)
{
    rx_settings = (rx_settings_type){
        .priority = RX_DEFAULT_PRIORITY,
        .routes = (1 << RX_ROUTE_COUNT) - 1,
        .btls = "",
        .report_file = "",
        .profile = "",
        .check_memory = DEFAULT_CHECK_MEMORY,
        .check_pause = DEFAULT_CHECK_PAUSE,
        .backing_directory = RX_DEFAULT_DIRECTORY,
        .btls_optional = rx_is_renamed() && !getenv("OMPI_MCA_osc_" RX_OWN_NAME "_btls"),
        .stall_seconds = DEFAULT_STALL_SECONDS,
        .small_ranks = RX_DEFAULT_SMALL_RANKS,
        .reuse_segments = true,
        .shortcuts = true,
        .progress_thread = true,
        .tcp = true,
        .libfabric = true,
        .minimum_memory_alignment = rx_page_size(),
    };
    unneeded = (unneeded_type){true, 32, 32768, 64, ""};
    for (size_t i = 0; i < RX_COUNT_OF(parameters); i++) {
        mca_base_var_enum_t *choices = choices_for(&parameters[i]);
        register_one(component, &parameters[i], choices);
        if (choices)
            OBJ_RELEASE(choices);
    }
    rx_settings.reserve_memory_is_set = is_set("reserve_memory");
    rx_settings.progress_thread_is_set = is_set("progress_thread");
    rx_settings.check |=
        rx_settings.check_aborts || rx_settings.check_delay || rx_settings.check_loads;
    rx_settings.report |= *rx_setting_text(rx_settings.report_file) != '\0';
    return OMPI_SUCCESS;
}
