#include "memory/inboxes.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "core/part.h"

typedef struct known {
    struct known *next;
    rx_segment segment;
} known;

static const rx_segment_shape shape = {.size = RX_INBOX_BYTES};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static rx_segment own;
static known *others;

rx_segment_key rx_inboxes_export(void)
{
    pthread_mutex_lock(&mutex);
    if (!own.memory && rx_segment_create(&own, shape, false))
        own = (rx_segment){0};
    rx_segment_key key = own.key;
    pthread_mutex_unlock(&mutex);
    return key;
}

static void drop(known **link)
{
    known *entry = *link;
    *link = entry->next;
    rx_segment_release(&entry->segment);
    free(entry);
}

/* Unmaps the inboxes of processes that have ended. A program that spawns would otherwise keep that
 * of every child that it ever had. */
static void drop_those_of_the_dead(void)
{
    for (known **link = &others; *link;) {
        if (kill((*link)->segment.key.pid, 0) && errno == ESRCH)
            drop(link);
        else
            link = &(*link)->next;
    }
}

static void *attach(rx_segment_key key)
{
    drop_those_of_the_dead();
    known *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    int error = rx_segment_attach(&entry->segment, shape, key);
    rx_segment_seal(&entry->segment, NULL);
    if (error) {
        free(entry);
        return NULL;
    }
    entry->next = others;
    others = entry;
    return entry->segment.memory;
}

static bool has_key(const rx_segment *segment, rx_segment_key key)
{
    return segment->key.pid == key.pid && segment->key.identity == key.identity;
}

void *rx_inboxes_find(rx_segment_key key)
{
    if (!key.pid)
        return NULL;
    pthread_mutex_lock(&mutex);
    void *memory = has_key(&own, key) ? own.memory : NULL;
    for (const known *entry = others; entry && !memory; entry = entry->next)
        memory = has_key(&entry->segment, key) ? entry->segment.memory : NULL;
    if (!memory)
        memory = attach(key);
    pthread_mutex_unlock(&mutex);
    return memory;
}

static void stop_part(void)
{
    while (others)
        drop(&others);
    rx_segment_seal(&own, NULL);
    rx_segment_release(&own);
    own = (rx_segment){0};
}

RX_PART(RX_STAGE_MEMORY, NULL, stop_part);
