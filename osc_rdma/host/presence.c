#include "host/presence.h"

#include "core/part.h"
#include "host/map.h"
#include "host/sampled_peers.h"

#include <pthread.h>
#include <stdlib.h>

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>
#define EVERYWHERE PMIX_GLOBAL
#else
#include <opal/mca/pmix/pmix.h>
#define EVERYWHERE OPAL_PMIX_GLOBAL
/* Open MPI 5.0 lacks these symbols. They are weak so that it can still load a plug-in for 4.1,
 * which then says that it does not fit. */
#pragma weak opal_pmix
#pragma weak opal_value_t_class
#endif

#define KEY "osc.rdmax"

enum {

    FIRST_PLACES = 64
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static rx_map *known; /* entries plus 1, by process name */
static uint64_t own_entry;

/* A process's entry has its priority in the low half, and these flags above. 0 stands for a process
 * without rdmax. */
#define PRESENT (UINT64_C(1) << 32)
#define HAS_UCX (UINT64_C(2) << 32)

/* The bits above the flags hold osc_rdmax_small_ranks. Ranks that differ in it would run different
 * collectives, so each counts the other as without rdmax. */
enum {
    SMALL_SHIFT = 34
};

void rx_presence_announce(int priority, bool has_ucx)
{
    int code;
    own_entry = (uint32_t)priority | PRESENT | (has_ucx ? HAS_UCX : 0) |
                (uint64_t)(rx_small_ranks ^ RX_DEFAULT_SMALL_RANKS) << SMALL_SHIFT;
    OPAL_MODEX_SEND_STRING(code, EVERYWHERE, KEY, &own_entry, sizeof own_entry);
    (void)code;
}

static uint64_t ask_launcher(const opal_process_name_t *name)
{
    int code;
    uint64_t entry = 0;
    uint8_t *answer = NULL;
    size_t length;
    OPAL_MODEX_RECV_STRING(code, KEY, name, &answer, &length);
    if (!code) {
        /* Another build's entry may be shorter. It must still count as present, so that creation
         * gets as far as reporting the different builds. */
        memcpy(&entry, answer, rx_min(length, sizeof entry));
        entry |= PRESENT;
    }
    free(answer);
    return entry >> SMALL_SHIFT == own_entry >> SMALL_SHIFT ? entry : 0;
}

static uint64_t entry_of(opal_process_name_t name)
{
    uint64_t key = (uint64_t)name.jobid << 32 | name.vpid;
    void *found = rx_map_get(known, key);
    if (!found)
        rx_map_set(&known, key, found = rx_pointer(ask_launcher(&name) + 1));
    return rx_address(found) - 1;
}

/* Stops at the first rank without rdmax, since the launcher may take seconds to give up on each. */
rx_presence rx_presence_gather(ompi_group_t *group)
{
    int size = ompi_group_size(group);
    rx_presence presence = {-1, (int)(uint32_t)own_entry, own_entry & HAS_UCX};
    pthread_mutex_lock(&mutex);
    for (int step = 1; step < size && presence.without < 0; step++) {
        int rank = (ompi_group_rank(group) + size - step) % size;
        if (!rx_is_sampled_peer(group, rank))
            continue;
        uint64_t entry = entry_of(ompi_group_get_proc_name(group, rank));
        int priority = (int)(uint32_t)entry;
        presence.have_ucx = presence.have_ucx && entry & HAS_UCX;
        if (!entry)
            presence.without = rank;
        if (priority > presence.priority)
            presence.priority = priority;
    }
    pthread_mutex_unlock(&mutex);
    return presence;
}

bool rx_presence_has(ompi_group_t *group, int rank)
{
    pthread_mutex_lock(&mutex);
    bool has = entry_of(ompi_group_get_proc_name(group, rank));
    pthread_mutex_unlock(&mutex);
    return has;
}

static void stop_part(void)
{
    rx_map_clear(&known, NULL);
}

RX_PART(RX_STAGE_MEMORY, NULL, stop_part);
