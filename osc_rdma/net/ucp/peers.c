#include "net/ucp/peers.h"

#include <endian.h>
#include <stdlib.h>

#include <opal/class/opal_hash_table.h>

#include "host/finalize.h"
#include "host/log.h"

enum {
    FIRST_PLACES = 64,
    KEPT_KEYS = 32 /* for each peer, besides those in use */
};

struct rx_ucp_peer {
    rx_ucp_peer *next;
    opal_process_name_t name;
    ucp_ep_h endpoint;
    bool failed, connecting, connected;
    rx_ucp_key *keys;
    uint64_t card[]; /* its number, high byte first, and then its address */
};

typedef struct book {
    struct book *next;
    const rx_packed *cards;
} book;

typedef struct watcher {
    rx_loss loss;
    struct watcher *next;
    ompi_group_t *group;
} watcher;

static struct {
    rx_mutex mutex;
    book *books;
    opal_hash_table_t *by_name; /* the peers in use */
    rx_ucp_peer *all;
    watcher *watchers;
} known;

static uint64_t number_of(opal_process_name_t name)
{
    return (uint64_t)name.jobid << 32 | name.vpid;
}

size_t rx_ucp_address(void *address)
{
    uint64_t number = htobe64(number_of(OPAL_PROC_MY_NAME));
    if (address)
        memcpy(mempcpy(address, &number, sizeof number), rx_ucp.worker.address,
               rx_ucp.worker.address_length);
    return sizeof number + rx_ucp.worker.address_length;
}

rx_status rx_ucp_learn(const rx_packed *addresses)
{
    book *added = malloc(sizeof *added);
    if (!added)
        return RX_ERR_MEMORY;
    rx_mutex_enter(&known.mutex);
    *added = (book){known.books, addresses};
    known.books = added;
    rx_mutex_leave(&known.mutex);
    return RX_OK;
}

/* Under the mutex. The table that has a process's card, or NULL. */
static const rx_packed *look_up(opal_process_name_t name, int64_t *index)
{
    uint64_t number = htobe64(number_of(name));
    const book *each = known.books;
    while (each && (*index = rx_packed_find(each->cards, &number, sizeof number)) < 0)
        each = each->next;
    return each ? each->cards : NULL;
}

bool rx_ucp_knows(ompi_group_t *group)
{
    int rank = 0;
    int64_t index;
    rx_mutex_enter(&known.mutex);
    while (rank < ompi_group_size(group) && look_up(ompi_group_get_proc_name(group, rank), &index))
        rank++;
    rx_mutex_leave(&known.mutex);
    return rank == ompi_group_size(group);
}

/* Under the mutex. */
static rx_ucp_peer *add_peer(opal_process_name_t name)
{
    int64_t index;
    const rx_packed *cards = look_up(name, &index);
    rx_ucp_peer *peer = cards ? malloc(sizeof *peer + cards->row_bytes) : NULL;
    if (!peer || opal_hash_table_set_value_uint64(known.by_name, number_of(name), peer)) {
        free(peer);
        return NULL;
    }
    *peer = (rx_ucp_peer){.next = known.all, .name = name};
    rx_packed_get(cards, (uint64_t)index, peer->card, cards->row_bytes);
    return known.all = peer;
}

rx_ucp_peer *rx_ucp_peer_of(ompi_group_t *group, int rank)
{
    opal_process_name_t name = ompi_group_get_proc_name(group, rank);
    void *peer;
    rx_mutex_enter(&known.mutex);
    if (!known.by_name) {
        known.by_name = OBJ_NEW(opal_hash_table_t);
        opal_hash_table_init(known.by_name, FIRST_PLACES);
    }
    if (opal_hash_table_get_value_uint64(known.by_name, number_of(name), &peer))
        peer = add_peer(name);
    rx_mutex_leave(&known.mutex);
    return peer;
}

rx_loss *rx_ucp_watch(ompi_group_t *group)
{
    watcher *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    rx_mutex_enter(&known.mutex);
    *self = (watcher){0, known.watchers, group};
    known.watchers = self;
    rx_mutex_leave(&known.mutex);
    return &self->loss;
}

void rx_ucp_unwatch(rx_loss *loss)
{
    rx_mutex_enter(&known.mutex);
    watcher **link = &known.watchers;
    while (&(*link)->loss != loss)
        link = &(*link)->next;
    watcher *self = *link;
    *link = self->next;
    rx_mutex_leave(&known.mutex);
    free(self);
}

/* Or -1. */
static int rank_in(const rx_ucp_peer *peer, ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (number_of(ompi_group_get_proc_name(group, rank)) == number_of(peer->name))
            return rank;
    }
    return -1;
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
        int rank = rank_in(peer, each->group);
        if (rank >= 0 && !each->loss)
            each->loss = rank + 1;
        needed |= rank >= 0;
    }
    rx_mutex_leave(&known.mutex);
    if (needed)
        rx_say("UCX cannot reach process %u (%s). Check that it is alive, and the network up.",
               peer->name.vpid, rx_ucx.ucs_status_string(status));
}

ucp_ep_h rx_ucp_endpoint(rx_ucp_peer *peer)
{
    if (RX_UNLIKELY(!peer))
        return NULL;
    if (RX_UNLIKELY(!peer->endpoint && !peer->failed)) {
        ucs_status_t status =
            rx_ucp_endpoint_create(&rx_ucp.worker, peer->card + 1, rx_ucp.reports_failures,
                                   (ucp_err_handler_t){on_failure, peer}, &peer->endpoint);
        if (status)
            on_failure(peer, NULL, status);
    }
    return peer->failed ? NULL : peer->endpoint;
}

static void on_connected(void *request, ucs_status_t status, void *argument)
{
    (void)status;
    rx_ucp_peer *peer = argument;
    peer->connected = true;
    rx_ucx.ucp_request_free(request);
}

bool rx_ucp_is_connected(rx_ucp_peer *peer)
{
    if (RX_LIKELY(peer->connecting))
        return peer->connected;
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_connected,
        .user_data = peer,
    };
    peer->connecting = true;
    if (!UCS_PTR_IS_PTR(rx_ucx.ucp_ep_flush_nbx(peer->endpoint, &params)))
        peer->connected = true;
    return peer->connected;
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
    while (known.books) {
        book *first = known.books;
        known.books = first->next;
        free(first);
    }
    if (known.by_name)
        OBJ_RELEASE(known.by_name);
    known.by_name = NULL;
}
