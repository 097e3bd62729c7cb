/* What the component says of itself, through MPI_T and window info. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "check.h"

static const char *const counters[ROUTE_COUNT] = {PREFIX "mapped_ops", PREFIX "single_copy_ops",
                                                  PREFIX "rdma_ops", PREFIX "message_ops"};

static int counter_index(route which)
{
    int index;
    return MPI_T_pvar_get_index(counters[which], MPI_T_PVAR_CLASS_COUNTER, &index) ? -1 : index;
}

/* Stock osc/rdma lacks this counter. */
bool is_loaded(void)
{
    return counter_index(MAPPED) >= 0;
}

/* Gives the value, to be freed, or NULL. Shorter types are padded with zeros to an int. */
static void *read_parameter(const char *name)
{
    int index, count;
    MPI_T_cvar_handle handle;
    if (MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return NULL;
    void *value = allocate((count + 1) * sizeof(int));
    if (MPI_T_cvar_read(handle, value) != MPI_SUCCESS) {
        free(value);
        value = NULL;
    }
    MPI_T_cvar_handle_free(&handle);
    return value;
}

int read_setting(const char *name, int otherwise)
{
    int *value = read_parameter(name);
    int setting = value ? *value : otherwise;
    free(value);
    return setting;
}

/* The parameter lists the components to use or, after a caret, those to leave out. */
bool is_filtered_out(void)
{
    char *list = read_parameter("osc");
    bool inclusive = list && *list && *list != '^', listed = false;
    for (char *rest = list, *word; (word = strsep(&rest, "^,"));)
        listed |= strcmp(word, RDMAX_COMPONENT) == 0;
    free(list);
    return listed != inclusive;
}

/* A file system with no size has no limit, and neither has one that windows do not lie in. */
uint64_t backing_room(void)
{
    char *folder = read_parameter(PREFIX "backing_directory");
    struct statvfs space;
    bool used =
        folder && (strcmp(folder, "/dev/shm") != 0 || read_setting(PREFIX "reserve_memory", false));
    bool known = used && !statvfs(folder, &space) && space.f_blocks;
    free(folder);
    return known ? space.f_bavail * space.f_frsize : UINT64_MAX;
}

/* A handle counts from its allocation. */
route_watch watch_routes(MPI_Win *win)
{
    route_watch watch;
    MPI_T_pvar_session_create(&watch.session);
    for (route which = 0; which < ROUTE_COUNT; which++) {
        int index = counter_index(which), count;
        /* Open MPI 6.0.0rc2 reads the handle's place as a window, so zeros must follow it. */
        MPI_Win padded[64] = {*win};
        if (MPI_T_pvar_handle_alloc(watch.session, index, padded, &watch.handles[which], &count))
            watch.handles[which] = MPI_T_PVAR_HANDLE_NULL;
    }
    return watch;
}

route end_watch(route_watch *watch)
{
    route taken = ROUTE_COUNT;
    for (route which = 0; which < ROUTE_COUNT; which++) {
        unsigned long long operations = 0;
        if (watch->handles[which] == MPI_T_PVAR_HANDLE_NULL)
            continue;
        MPI_T_pvar_read(watch->session, watch->handles[which], &operations);
        MPI_T_pvar_handle_free(watch->session, &watch->handles[which]);
        if (operations)
            taken = which;
    }
    MPI_T_pvar_session_free(&watch->session);
    return taken;
}

static void read_key(MPI_Win win, const char *key, char value[TEXT_SIZE])
{
    MPI_Info info;
    int found = 0;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, TEXT_SIZE - 1, value, &found);
    MPI_Info_free(&info);
    if (!found)
        *value = '\0';
}

bool is_served(MPI_Win win)
{
    char component[TEXT_SIZE];
    read_key(win, "osc_component", component);
    return strcmp(component, "rdmax") == 0;
}

void read_btl(MPI_Win win, char name[TEXT_SIZE])
{
    read_key(win, "rdmax_btl", name);
}

void read_carrier(MPI_Win win, char name[TEXT_SIZE])
{
    read_key(win, "rdmax_carrier", name);
}

overheard overhear_errors(void)
{
    overheard errors = {memfd_create("errors", MFD_CLOEXEC), dup(STDERR_FILENO)};
    dup2(errors.copy, STDERR_FILENO);
    return errors;
}

bool end_overhearing(overheard errors, const char *words)
{
    static char text[1 << 16];
    dup2(errors.original, STDERR_FILENO);
    ssize_t length = pread(errors.copy, text, sizeof text - 1, 0);
    close(errors.copy);
    close(errors.original);
    return length > 0 && write(STDERR_FILENO, text, (size_t)length) > 0 && strstr(text, words);
}

bool has_thread(MPI_Win win)
{
    char value[TEXT_SIZE] = "";
    read_key(win, "rdmax_thread", value);
    return strcmp(value, "true") == 0;
}
