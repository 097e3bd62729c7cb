#include "scale/job.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "net/pml/leaders.h"
#include "net/pml/pml.h"
#include "scale/held.h"

enum {
    LARGEST_BLOCK = 2048,
    MEMBER_BYTES = sizeof(rx_member) + KEY_BYTES,
    NODE_BYTES = sizeof(rx_node_entry) + KEY_BYTES
};

long collectives_run;
node_costs *job_costs;

static struct {
    pthread_barrier_t barrier;
    unsigned char blocks[NODE_RANKS][LARGEST_BLOCK];
} * shared;

static rx_member_row *members;
static rx_node_row *nodes;
/* Of the invented rows: the bits that some have, and then those that some lack. */
static unsigned char member_bits[2 * MEMBER_BYTES], node_bits[2 * NODE_BYTES];
/* Of the table whose varying bytes were sought last. */
static size_t row_bytes;
static unsigned char varies[MEMBER_BYTES];

static int own_rank;
static bool is_prepared; /* the collective that is running has its result already */
static long highest_heap;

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
    job_costs = map_shared(sizeof *job_costs);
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

void job_barrier(void)
{
    pthread_barrier_wait(&shared->barrier);
}

void job_clear_costs(void)
{
    job_barrier();
    job_costs->from_far = job_costs->from_near = job_costs->heap = 0;
    highest_heap = heap_in_use();
    job_barrier();
}

bool __wrap_rx_group_is_one_job(ompi_group_t *group)
{
    own_rank = ompi_group_rank(group);
    return true;
}

bool __wrap_rx_shares_node(ompi_group_t *group, int rank)
{
    (void)group;
    return is_real(rank);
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

// NOLINTBEGIN(readability-redundant-declaration)
__typeof__(rx_allreduce) __real_rx_allreduce;
__typeof__(rx_allgather) __real_rx_allgather;
__typeof__(rx_allgather_uneven) __real_rx_allgather_uneven;
// NOLINTEND(readability-redundant-declaration)

static rx_status ran(rx_status status)
{
    is_prepared = false;
    return status;
}

/* The others have the hellos and verdicts of the real ranks, and so add nothing to those. */
rx_status __wrap_rx_allreduce(const rx_team *team, void *data, void *spare, size_t size,
                              rx_merge *merge)
{
    show(team, data, size);
    for (int local = 0; local < NODE_RANKS; local++)
        merge(data, memcpy(spare, shared->blocks[local], size), size);
    if (team->size == RANKS && (size == sizeof member_bits || size == sizeof node_bits)) {
        const unsigned char *bits = data;
        merge(data, size == sizeof member_bits ? member_bits : node_bits, size);
        row_bytes = size / 2;
        for (size_t i = 0; i < row_bytes; i++)
            varies[i] = (bits[i] & bits[row_bytes + i]) ||
                        (row_bytes == MEMBER_BYTES && i < sizeof members->member.id);
    }
    is_prepared = true;
    return ran(__real_rx_allreduce(team, data, spare, size, merge));
}

/* No large window has one over all its ranks. */
rx_status __wrap_rx_allgather(const rx_team *team, void *blocks, size_t size)
{
    if (team->size != NODE_RANKS)
        abort();
    show(team, (char *)blocks + (size_t)team->own * size, size);
    for (size_t local = 0; local < NODE_RANKS; local++)
        memcpy((char *)blocks + local * size, shared->blocks[local], size);
    is_prepared = true;
    return ran(__real_rx_allgather(team, blocks, size));
}

/* Among the leaders, of rows behind their indexes. */
rx_status __wrap_rx_allgather_uneven(const rx_team *team, void *blocks, size_t size,
                                     const uint32_t *starts)
{
    int step = starts ? 1 : NODE_RANKS;
    for (int32_t index = 0; index < RANKS / step; index++) {
        const void *row =
            starts ? (const void *)invented_member(index) : invented_node(index * step);
        if (is_real(index * step))
            continue;
        unsigned char *next = mempcpy((char *)blocks + (size_t)index * size, &index, sizeof index);
        for (size_t i = 0; i < row_bytes; i++) {
            if (varies[i])
                *next++ = ((const unsigned char *)row)[i];
        }
    }
    is_prepared = true;
    return ran(__real_rx_allgather_uneven(team, blocks, size, starts));
}

/* In the search for the leaders, a rank tells of those in its branch of the tree, and a parent of
 * all. It sends their number, and then any that there are. */
static void tell_of_leaders(int sender, void *data)
{
    static bool count_was_sent;
    int first = sender < own_rank ? 0 : sender;
    int end = sender < own_rank
                  ? RANKS
                  : (int)rx_min(RANKS, (uint64_t)sender + (uint64_t)(sender & -sender));
    uint64_t count = 0;
    for (int rank = (first + NODE_RANKS - 1) / NODE_RANKS * NODE_RANKS; rank < end;
         rank += NODE_RANKS, count++) {
        if (count_was_sent)
            ((rx_leader *)data)[count] = (rx_leader){rank, NODE_RANKS};
    }
    if (!count_was_sent)
        memcpy(data, &count, sizeof count);
    count_was_sent = !count_was_sent && count;
}

ompi_request_t *rx_pml_receive(ompi_communicator_t *comm, int rank, rx_tag tag, void *data,
                               size_t capacity)
{
    (void)comm;
    (void)tag;
    if (!is_prepared)
        tell_of_leaders(rank, data);
    *(is_real(rank) ? &job_costs->from_near : &job_costs->from_far) += (long)capacity;
    long heap = heap_in_use();
    if (heap > highest_heap) {
        job_costs->heap += heap - highest_heap;
        highest_heap = heap;
    }
    return &ompi_request_empty;
}

ompi_request_t *rx_pml_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                            size_t length)
{
    (void)comm, (void)rank, (void)tag, (void)data, (void)length;
    return &ompi_request_empty;
}

ompi_request_t *rx_pml_send_matched(ompi_communicator_t *comm, int rank, rx_tag tag,
                                    const void *data, size_t length)
{
    return rx_pml_send(comm, rank, tag, data, length);
}

size_t rx_pml_wait(ompi_request_t *request)
{
    (void)request;
    return 0;
}

rx_status rx_pml_finish(ompi_request_t *request)
{
    (void)request;
    return RX_OK;
}

bool rx_pml_is_ucx(void)
{
    return false;
}
