#include "host/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ompi/mca/osc/base/base.h>
#include <ompi/mca/pml/base/base.h>
#include <ompi/runtime/mpiruntime.h>
#include <opal/util/proc.h>

static bool series_matches(const char *version)
{
    char *end = strchr(version, 'v');
    if (!end || strtol(end + 1, &end, 10) != OMPI_MAJOR_VERSION || *end != '.')
        return false;
    return strtol(end + 1, NULL, 10) == OMPI_MINOR_VERSION;
}

bool rx_host_fits(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, ",")] = '\0';

    /* One series configured in another way shows in the sizes of its classes. */
    if (series_matches(version) &&
        ompi_communicator_t_class.cls_sizeof == sizeof(ompi_communicator_t) &&
        ompi_win_t_class.cls_sizeof == sizeof(ompi_win_t) &&
        ompi_datatype_t_class.cls_sizeof == sizeof(ompi_datatype_t) &&
        ompi_request_t_class.cls_sizeof == sizeof(ompi_request_t))
        return true;
    rx_say("this plug-in was built for another Open MPI (%d.%d.%d) than the %s that loaded it, and "
           "steps aside. Build it again with this installation's mpicc.",
           OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION, version);
    return false;
}

bool rx_host_is_finalizing(void)
{
    return ompi_mpi_state == OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

bool rx_host_pml_uses_btls(void)
{
    return !strcmp(mca_pml_base_selected_component.pmlm_version.mca_component_name, "ob1");
}

uint64_t rx_hash(uint64_t seed, const void *data, size_t length)
{
    uint64_t hash = seed ^ 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return hash;
}

uint64_t rx_host_node(void)
{
    const char *name = opal_process_info.nodename;
    return rx_hash(0, name, strlen(name));
}

unsigned rx_host_process(void)
{
    return OPAL_PROC_MY_NAME.vpid;
}

int rx_error_class(rx_status status)
{
    static const int classes[RX_STATUS_COUNT] = {
        [RX_OK] = MPI_SUCCESS,
        [RX_ERR_RANGE] = MPI_ERR_RMA_RANGE,
        [RX_ERR_SYNC] = MPI_ERR_RMA_SYNC,
        [RX_ERR_RANK] = MPI_ERR_RANK,
        [RX_ERR_GROUP] = MPI_ERR_GROUP,
        [RX_ERR_OP] = MPI_ERR_OP,
        [RX_ERR_TYPE] = MPI_ERR_TYPE,
        [RX_ERR_COUNT] = MPI_ERR_COUNT,
        [RX_ERR_TRUNCATE] = MPI_ERR_TRUNCATE,
        [RX_ERR_ATTACH] = MPI_ERR_RMA_ATTACH,
        [RX_ERR_BASE] = MPI_ERR_BASE,
        [RX_ERR_FLAVOR] = MPI_ERR_RMA_FLAVOR,
        [RX_ERR_SHARED] = MPI_ERR_RMA_SHARED,
        [RX_ERR_SETUP] = MPI_ERR_WIN,
        [RX_ERR_MEMORY] = MPI_ERR_NO_MEM,
        [RX_ERR_TRANSPORT] = MPI_ERR_OTHER,
        [RX_ERR_MALFORMED] = MPI_ERR_INTERN,
    };
    return classes[status];
}

bool rx_host_errors_are_fatal(const ompi_win_t *win)
{
    /* By name, since 4.1 lacks the symbol of the second and must still be able to load us. */
    const char *name = win->error_handler->eh_name;
    return !strcmp(name, "MPI_ERRORS_ARE_FATAL") || !strcmp(name, "MPI_ERRORS_ABORT");
}

bool rx_host_is_verbose(void)
{
    return ompi_osc_base_framework.framework_verbose > 0;
}

void rx_host_spare_window(ompi_win_t *win, int *index)
{
    if (win->super.s_info)
        OBJ_RETAIN(win->super.s_info);
    *index = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
}

void rx_host_restore_window(ompi_win_t *win, int *index)
{
    if (!*index)
        return;
    win->w_f_to_c_index = *index;
    *index = 0;
}

void rx_say(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "rdmax: %s\n", text);
}

static rx_info_filter *_Atomic info_filter;

#if OMPI_MAJOR_VERSION >= 5
typedef const char info_text;

bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity)
{
    opal_cstring_t *text;
    int found = 0;
    if (!info || opal_info_get(info, key, &text, &found) != OPAL_SUCCESS || !found)
        return false;
    (void)snprintf(value, (size_t)capacity, "%s", text->string);
    OBJ_RELEASE(text);
    return true;
}
#else
typedef char info_text;

bool rx_info_get(opal_info_t *info, const char *key, char *value, int capacity)
{
    int found = 0;
    return info && opal_info_get(info, key, capacity - 1, value, &found) == OPAL_SUCCESS && found;
}
#endif

static info_text *on_info(opal_infosubscriber_t *object, info_text *key, info_text *value)
{
    return (info_text *)atomic_load(&info_filter)((ompi_win_t *)object, key, value);
}

void rx_info_publish(ompi_win_t *win, const char *key, const char *value, rx_info_filter *filter,
                     bool may_change)
{
    info_filter = filter;
#if OMPI_MAJOR_VERSION < 5
    /* Subscribing is slow, and on 4.1 cannot keep a value from being overwritten. */
    if (!win->super.s_info)
        win->super.s_info = OBJ_NEW(opal_info_t);
    opal_info_set(win->super.s_info, key, value);
    if (!may_change)
        return;
#else
    (void)may_change;
#endif
    opal_infosubscribe_subscribe(&win->super, (info_text *)key, (info_text *)value, on_info);
}
