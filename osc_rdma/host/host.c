#include "host/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ompi/mca/osc/base/base.h>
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

static bool is_in_finalize(void)
{
    return ompi_mpi_state == OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

static _Atomic bool watching, ending;

#if OMPI_MAJOR_VERSION >= 5
static void note_end(void)
{
    ending = true;
}

/* The host runs these in reverse order, so ours comes before its own for windows. */
void rx_host_watch_for_end(void)
{
    if (!atomic_exchange(&watching, true))
        ompi_mpi_instance_append_finalize(note_end);
}

bool rx_host_is_ending(void)
{
    return ending;
}
#else
void rx_host_watch_for_end(void)
{
}

bool rx_host_is_ending(void)
{
    return is_in_finalize();
}
#endif

static void (*_Atomic before_finalize)(void);

static int on_self_freed(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm;
    (void)key;
    (void)value;
    (void)extra;
    before_finalize();
    return MPI_SUCCESS;
}

void rx_host_before_finalize(void (*function)(void))
{
    int key;
    if (ompi_mpi_state != OMPI_MPI_STATE_INIT_COMPLETED ||
        atomic_exchange(&before_finalize, function) ||
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_self_freed, &key, NULL))
        return;
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}

void rx_host_forget(void)
{
    watching = ending = false;
}

bool rx_host_is_closing(void)
{
    return ending || is_in_finalize();
}

/* MPI_Comm_spawn passes on every OMPI_MCA_ variable, but the launcher of 5.0 may then overwrite the
 * usual name of the path. It leaves the full name alone, and the host prefers that one. */
void rx_host_hand_on_path(void)
{
    const char *path = getenv("OMPI_MCA_mca_base_component_path");
    if (path)
        setenv("OMPI_MCA_opal_mca_base_component_path", path, false);
}

uint64_t rx_host_shared_bytes(void)
{
    const uint64_t each_process = 4 << 20;
    return each_process * ((uint64_t)opal_process_info.num_local_peers + 1);
}

/* Only such a PML listens on them. Its name may be that of a wrapper, such as pml/monitoring. */
bool rx_host_pml_uses_btls(void)
{
    return mca_btl_base_active_message_trigger[MCA_BTL_TAG_PML + 1].cbfunc != NULL;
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
    char line[1024] = "rdmax: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length] = '\n';
    /* In one piece: fprintf splits a long line, and those of several ranks then mingle. */
    (void)fwrite(line, 1, length + 1, stderr);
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

void rx_info_reset(ompi_win_t *win)
{
#if OMPI_MAJOR_VERSION < 5
    if (win->super.s_info && opal_list_is_empty(&win->super.s_info->super))
        return;
    if (win->super.s_info)
        OBJ_RELEASE(win->super.s_info);
    win->super.s_info = OBJ_NEW(opal_info_t);
#else
    (void)win;
#endif
}

#if OMPI_MAJOR_VERSION < 5
/* For a new key. opal_info_set would search the list, which takes a tenth of a creation. */
static void append_info(opal_info_t *info, const char *key, const char *value)
{
    opal_info_entry_t *entry = OBJ_NEW(opal_info_entry_t);
    if (!entry || !(entry->ie_value = strdup(value))) {
        free(entry);
        return;
    }
    memcpy(entry->ie_key, key, strlen(key) + 1);
    opal_list_append(&info->super, &entry->super);
}
#endif

void rx_info_publish(ompi_win_t *win, const char *key, const char *value, rx_info_filter *filter,
                     bool may_change)
{
    info_filter = filter;
#if OMPI_MAJOR_VERSION < 5
    /* Subscribing is slow, and on 4.1 cannot keep a value from being overwritten. */
    if (*value && !may_change)
        append_info(win->super.s_info, key, value);
    if (!may_change)
        return;
#else
    (void)may_change;
#endif
    opal_infosubscribe_subscribe(&win->super, (info_text *)key, (info_text *)value, on_info);
}
