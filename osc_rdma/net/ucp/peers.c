#include "net/ucp/peers.h"

#include <stdlib.h>

#include <opal/class/opal_hash_table.h>

#include "host/finalize.h"
#include "host/log.h"
#include "net/pml/collective.h"

enum {
    FIRST_PLACES = 64,
    KEPT_KEYS = 32 /* for each peer, besides those in use */
};

struct rx_ucp_peer {
    rx_ucp_peer *next;
    opal_process_name_t name;
    ucp_ep_h endpoint;
    bool failed;
    rx_ucp_key *keys;
    _Alignas(uint64_t) unsigned char address[];
};

typedef struct watcher {
    _Atomic bool failed;
    struct watcher *next;
    ompi_group_t *group;
} watcher;

static struct {
    rx_mutex mutex;
    opal_hash_table_t *by_name;
    rx_ucp_peer *all;
    watcher *watchers;
} known;

static uint64_t number_of(opal_process_name_t name)
{
    return (uint64_t)name.jobid << 32 | name.vpid;
}

/* Under the mutex. */
static rx_ucp_peer *find(opal_process_name_t name)
{
    void *peer = NULL;
    if (known.by_name)
        opal_hash_table_get_value_uint64(known.by_name, number_of(name), &peer);
    return peer;
}

rx_ucp_peer *rx_ucp_peer_of(ompi_group_t *group, int rank)
{
    rx_mutex_enter(&known.mutex);
    rx_ucp_peer *peer = find(ompi_group_get_proc_name(group, rank));
    rx_mutex_leave(&known.mutex);
    return peer;
}

bool rx_ucp_knows(ompi_group_t *group)
{
    int rank = 0;
    while (rank < ompi_group_size(group) && rx_ucp_peer_of(group, rank))
        rank++;
    return rank == ompi_group_size(group);
}

/* Under the mutex. */
static bool learn(opal_process_name_t name, const void *address, size_t length)
{
    if (find(name))
        return true;
    if (!known.by_name) {
        known.by_name = OBJ_NEW(opal_hash_table_t);
        opal_hash_table_init(known.by_name, FIRST_PLACES);
    }
    rx_ucp_peer *peer = malloc(sizeof *peer + length);
    if (!peer)
        return false;
    *peer = (rx_ucp_peer){.next = known.all, .name = name};
    memcpy(peer->address, address, length);
    known.all = peer;
    return opal_hash_table_set_value_uint64(known.by_name, number_of(name), peer) == OPAL_SUCCESS;
}

/* Collective. Addresses differ in length, so all are padded to this. 0 on failure. */
static size_t agree_on_length(ompi_communicator_t *comm)
{
    uint32_t own = (uint32_t)rx_ucp.worker.address_length, longest = 0;
    uint32_t *lengths = malloc((size_t)ompi_comm_size(comm) * sizeof own);
    if (lengths && !rx_allgather(comm, &own, lengths, sizeof own)) {
        for (int rank = 0; rank < ompi_comm_size(comm); rank++)
            longest = (uint32_t)rx_max(longest, lengths[rank]);
    }
    free(lengths);
    return longest;
}

rx_status rx_ucp_introduce(ompi_communicator_t *comm)
{
    size_t length = agree_on_length(comm), ranks = (size_t)ompi_comm_size(comm);
    unsigned char *addresses = length ? calloc(ranks + 1, length) : NULL;
    if (!addresses)
        return RX_ERR_MEMORY;
    void *own =
        memcpy(addresses + ranks * length, rx_ucp.worker.address, rx_ucp.worker.address_length);
    rx_status status = rx_allgather(comm, own, addresses, length);
    rx_mutex_enter(&known.mutex);
    for (size_t rank = 0; !status && rank < ranks; rank++) {
        if (!learn(ompi_group_get_proc_name(comm->c_local_group, (int)rank),
                   addresses + rank * length, length))
            status = RX_ERR_MEMORY;
    }
    rx_mutex_leave(&known.mutex);
    free(addresses);
    return status;
}

_Atomic bool *rx_ucp_watch(ompi_group_t *group)
{
    watcher *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    rx_mutex_enter(&known.mutex);
    *self = (watcher){false, known.watchers, group};
    known.watchers = self;
    rx_mutex_leave(&known.mutex);
    return &self->failed;
}

void rx_ucp_unwatch(_Atomic bool *failed)
{
    rx_mutex_enter(&known.mutex);
    watcher **link = &known.watchers;
    while (&(*link)->failed != failed)
        link = &(*link)->next;
    watcher *self = *link;
    *link = self->next;
    rx_mutex_leave(&known.mutex);
    free(self);
}

static bool is_member(const rx_ucp_peer *peer, ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (number_of(ompi_group_get_proc_name(group, rank)) == number_of(peer->name))
            return true;
    }
    return false;
}

/* A process that shares no window with us, or any at the end of MPI, may just have ended. */
static void on_failure(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    rx_ucp_peer *peer = argument;
    bool needed = false;
    peer->failed = true;
    rx_mutex_enter(&known.mutex);
    for (watcher *each = known.watchers; each && !rx_host_is_closing(); each = each->next) {
        if (is_member(peer, each->group))
            each->failed = needed = true;
    }
    rx_mutex_leave(&known.mutex);
    if (needed)
        rx_say("UCX cannot reach process %u (%s). Check that it is alive, and the network up.",
               peer->name.vpid, rx_ucx.ucs_status_string(status));
}

ucp_ep_h rx_ucp_endpoint(rx_ucp_peer *peer)
{
    if (RX_UNLIKELY(!peer->endpoint && !peer->failed)) {
        ucs_status_t status =
            rx_ucp_endpoint_create(&rx_ucp.worker, peer->address, rx_ucp.reports_failures,
                                   (ucp_err_handler_t){on_failure, peer}, &peer->endpoint);
        if (status)
            on_failure(peer, NULL, status);
    }
    return peer->failed ? NULL : peer->endpoint;
}

static void drop_key(rx_ucp_key **link)
{
    rx_ucp_key *key = *link;
    *link = key->next;
    rx_ucx.ucp_rkey_destroy(key->handle);
    free(key);
}

static rx_ucp_key *unpack_key(const rx_ucp_peer *peer, const void *packed, size_t size)
{
    rx_ucp_key *key = calloc(1, sizeof *key + size);
    if (key && !rx_ucx.ucp_ep_rkey_unpack(peer->endpoint, packed, &key->handle)) {
        memcpy(key->packed, packed, size);
        return key;
    }
    free(key);
    return NULL;
}

/* The same bytes always unpack to the same key, so none is ever stale. */
rx_ucp_key *rx_ucp_key_of(rx_ucp_peer *peer, const void *packed, size_t size)
{
    rx_ucp_key **link = &peer->keys;
    for (unsigned idle = 0; *link && memcmp((*link)->packed, packed, size) != 0;) {
        if (!(*link)->users && ++idle >= KEPT_KEYS)
            drop_key(link);
        else
            link = &(*link)->next;
    }
    rx_ucp_key *key = *link;
    if (key)
        *link = key->next;
    else if (!(key = unpack_key(peer, packed, size)))
        return NULL;
    key->next = peer->keys;
    return peer->keys = key;
}

void rx_ucp_drop_keys(void)
{
    for (rx_ucp_peer *peer = known.all; peer; peer = peer->next) {
        while (peer->keys)
            drop_key(&peer->keys);
    }
}

void rx_ucp_forget_peers(void)
{
    while (known.all) {
        rx_ucp_peer *peer = known.all;
        known.all = peer->next;
        free(peer);
    }
    if (known.by_name)
        OBJ_RELEASE(known.by_name);
    known.by_name = NULL;
}
