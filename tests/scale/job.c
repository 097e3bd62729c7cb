#include "scale/job.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host/host.h"
#include "net/pml/collective.h"

enum {
    LARGEST_BLOCK = 2048,
    MEMBER_BYTES = sizeof(rx_member) + KEY_BYTES,
    NODE_BYTES = sizeof(rx_node_entry) + KEY_BYTES
};

long collectives_run;

static struct {
    pthread_barrier_t barrier;
    unsigned char blocks[NODE_RANKS][LARGEST_BLOCK];
} * shared;

static rx_member_row *members;
static rx_node_row *nodes;
/* Of the invented rows: the bits that some have, and then those that some lack. */
static unsigned char member_bits[2 * MEMBER_BYTES], node_bits[2 * NODE_BYTES];
static size_t row_bytes; /* of the table whose varying bytes were sought last, or 0 */

const rx_member_row *invented_member(int rank)
{
    return &members[rank];
}

const rx_node_row *invented_node(int leader)
{
    return &nodes[leader / NODE_RANKS];
}

static bool is_real(int rank)
{
    return rank >= FIRST_REAL && rank < FIRST_REAL + NODE_RANKS;
}

static uint64_t random_word(void)
{
    static uint64_t count;
    count++;
    return rx_hash(count * 0x9e3779b97f4a7c15U, &count, sizeof count) >> 8;
}

static void invent_key(unsigned char *key)
{
    for (int i = 0; i < RANDOM_KEY_BYTES; i++)
        key[i] = (unsigned char)random_word();
}

/* With the 28 bits that Linux randomises. */
static uint64_t invent_address(void)
{
    return UINT64_C(0x7f) << 40 | (random_word() % (1 << 28)) << 12;
}

static void note_bits(unsigned char *bits, const void *row, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        bits[i] |= ((const unsigned char *)row)[i];
        bits[bytes + i] |= (unsigned char)~((const unsigned char *)row)[i];
    }
}

/* Ids and sizes differ too, which makes the directory as large as it gets. */
static void invent(int rank)
{
    rx_member *member = &members[rank].member;
    member->id = (uint32_t)(random_word() % 4);
    member->pid = (int32_t)(random_word() % (1 << 22));
    member->base = invent_address();
    member->size = random_word() % (1 << 30);
    member->disp_unit = 1;
    member->local_rank = (uint32_t)(rank % NODE_RANKS);
    member->leader = rank - rank % NODE_RANKS;
    invent_key(members[rank].key);
    note_bits(member_bits, &members[rank], MEMBER_BYTES);
    if (member->local_rank)
        return;
    rx_node_row *node = &nodes[rank / NODE_RANKS];
    node->node = (rx_node_entry){htobe64((uint64_t)rank), invent_address()};
    invent_key(node->key);
    note_bits(node_bits, node, NODE_BYTES);
}

static void *map_shared(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    return memory;
}

void job_prepare(void)
{
    shared = map_shared(sizeof *shared);
    members = map_shared(RANKS * sizeof *members);
    nodes = map_shared(RANKS / NODE_RANKS * sizeof *nodes);
    pthread_barrierattr_t kind;
    pthread_barrierattr_init(&kind);
    pthread_barrierattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &kind, NODE_RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        if (!is_real(rank))
            invent(rank);
    }
}

/* Afterwards each real rank can read the blocks of all, until it shows its next. */
static void show(const rx_team *team, const void *block, size_t size)
{
    if (size > LARGEST_BLOCK)
        abort();
    collectives_run += team->size == RANKS;
    pthread_barrier_wait(&shared->barrier);
    memcpy(shared->blocks[team->own % NODE_RANKS], block, size);
    pthread_barrier_wait(&shared->barrier);
}

/* The others have the hellos and verdicts of the real ranks, and so add nothing to those. */
rx_status rx_allreduce(const rx_team *team, void *data, void *spare, size_t size, rx_merge *merge)
{
    show(team, data, size);
    for (int local = 0; local < NODE_RANKS; local++)
        merge(data, memcpy(spare, shared->blocks[local], size), size);
    if (team->size == RANKS && (size == sizeof member_bits || size == sizeof node_bits)) {
        merge(data, size == sizeof member_bits ? member_bits : node_bits, size);
        row_bytes = size / 2;
    }
    return RX_OK;
}

static void invent_block(void *blocks, int rank)
{
    if (!row_bytes) {
        ((uint64_t *)blocks)[rank] = rx_host_node() + 1 + (uint64_t)(rank / NODE_RANKS);
        return;
    }
    rx_packed *table = (rx_packed *)((char *)blocks - 2 * row_bytes - sizeof *table);
    rx_packed_set(table, (uint64_t)rank,
                  row_bytes == MEMBER_BYTES ? (const void *)invented_member(rank)
                                            : (const void *)invented_node(rank));
}

/* Over all ranks, the blocks are the names of nodes or the rows of a table. */
rx_status rx_allgather(const rx_team *team, void *blocks, size_t size)
{
    size_t first = team->size == RANKS ? FIRST_REAL : 0;
    show(team, (char *)blocks + (size_t)team->own * size, size);
    for (size_t local = 0; local < NODE_RANKS; local++)
        memcpy((char *)blocks + (first + local) * size, shared->blocks[local], size);
    for (int rank = 0; first && rank < RANKS; rank++) {
        if (!is_real(rank))
            invent_block(blocks, rank);
    }
    row_bytes = first ? 0 : row_bytes;
    return RX_OK;
}
