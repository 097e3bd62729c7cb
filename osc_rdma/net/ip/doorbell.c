#include "net/ip/doorbell.h"

#include <linux/filter.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "progress/sources.h"

enum {
    UDP_HEADER_BYTES = 8
};

static struct {
    pthread_mutex_t mutex;
    _Atomic bool is_heard;
    bool tried;
    int count, sockets[RX_MOST_INTERFACES];
    rx_doorbell address_record;
} own = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void rx_doorbell_configure(bool is_heard)
{
    own.is_heard = is_heard;
}

static void admit_only(int descriptor, uint32_t key)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, UDP_HEADER_BYTES),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ntohl(key), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, UDP_HEADER_BYTES + sizeof key),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter;
    memset(&filter, 0, sizeof filter);
    filter.len = RX_COUNT_OF(steps);
    filter.filter = steps;
    setsockopt(descriptor, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

/* If this fails there is no doorbell, and the thread serves on its ticks. A process with no thread
 * opens the sockets too, to ring others from them. */
static void open_sockets(void)
{
    if (getrandom(&own.address_record.key, sizeof own.address_record.key, 0) < 0)
        return;
    own.count = rx_ip_bind(SOCK_DGRAM, own.sockets, &own.address_record.places);
    for (int i = 0; i < own.count; i++) {
        admit_only(own.sockets[i], own.address_record.key);
        rx_sources_add((rx_source){.descriptor = own.sockets[i]});
    }
    if (!own.is_heard)
        own.address_record = (rx_doorbell){0};
}

size_t rx_doorbell_write_address(void *address_record, const void *address, size_t length)
{
    pthread_mutex_lock(&own.mutex);
    if (!own.tried)
        open_sockets();
    own.tried = true;
    pthread_mutex_unlock(&own.mutex);
    if (address_record)
        memcpy(mempcpy(rx_address_table_begin_record(address_record), &own.address_record,
                       sizeof own.address_record),
               address, length);
    return sizeof(uint64_t) + sizeof own.address_record + length;
}

void rx_doorbell_ring(rx_address_table *address_table, const rx_entry *process, unsigned count)
{
    rx_doorbell *theirs =
        process && own.count ? rx_address_table_address(address_table, process->number) : NULL;
    rx_ip_path paths[RX_MOST_INTERFACES];
    unsigned choices = theirs ? rx_ip_paths(&theirs->places, paths) : 0;
    if (choices) {
        const rx_ip_path *path = &paths[(count - 1) % choices];
        sendto(own.sockets[path->interface], &theirs->key, sizeof theirs->key, 0,
               (const struct sockaddr *)&path->address, sizeof path->address);
    }
    free(theirs);
}

void rx_doorbell_close(void)
{
    while (own.count)
        close(own.sockets[--own.count]);
    own.address_record = (rx_doorbell){0};
    own.tried = false;
}
