#include "host/census.h"

#include <pthread.h>
#include <stdlib.h>

#include <opal/class/opal_hash_table.h>
#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>
#define EVERYWHERE PMIX_GLOBAL
#else
#include <opal/mca/pmix/pmix.h>
#define EVERYWHERE OPAL_PMIX_GLOBAL
/* 5.0 lacks these, and must still be able to load us and hear that we do not fit. */
#pragma weak opal_pmix
#pragma weak opal_value_t_class
#endif

#define KEY "osc.rdmax"

enum {
    ABSENT = INT_MIN,
    FIRST_PLACES = 64
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static opal_hash_table_t *known; /* priorities, by process name */
static int own_priority;

void rx_census_announce(int priority)
{
    int code;
    own_priority = priority;
    OPAL_MODEX_SEND_STRING(code, EVERYWHERE, KEY, &own_priority, sizeof own_priority);
    (void)code;
}

static int ask_launcher(const opal_process_name_t *name)
{
    int code, priority = ABSENT;
    uint8_t *answer = NULL;
    size_t length;
    OPAL_MODEX_RECV_STRING(code, KEY, name, &answer, &length);
    if (!code && length == sizeof priority)
        memcpy(&priority, answer, sizeof priority);
    free(answer);
    return priority;
}

static int priority_of(opal_process_name_t name)
{
    uint64_t key = (uint64_t)name.jobid << 32 | name.vpid;
    void *found;
    if (!known) {
        known = OBJ_NEW(opal_hash_table_t);
        opal_hash_table_init(known, FIRST_PLACES);
    }
    if (opal_hash_table_get_value_uint64(known, key, &found) != OPAL_SUCCESS) {
        found = rx_pointer((unsigned)ask_launcher(&name));
        opal_hash_table_set_value_uint64(known, key, found);
    }
    return (int)rx_address(found);
}

/* It stops at the first without, since the launcher may take seconds to give up on each. */
rx_census rx_census_take(ompi_group_t *group)
{
    int size = ompi_group_size(group);
    rx_census census = {-1, own_priority};
    pthread_mutex_lock(&mutex);
    for (int step = 1; step < size && census.without < 0; step++) {
        int rank = (ompi_group_rank(group) + size - step) % size;
        int priority = priority_of(ompi_group_get_proc_name(group, rank));
        if (priority == ABSENT)
            census.without = rank;
        if (priority > census.priority)
            census.priority = priority;
    }
    pthread_mutex_unlock(&mutex);
    return census;
}

void rx_census_forget(void)
{
    if (known)
        OBJ_RELEASE(known);
    known = NULL;
}
