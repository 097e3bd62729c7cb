/* btl/strict takes each liberty that it claims to, and still moves and combines data rightly.
 *
 * Rank 0 works on rank 1. Needs registration, flush with a lag, every atomic, alignments of at
 * most 8, and some chance of each way to complete. */
#include "direct.h"

#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    WORDS = 2000,
    ADDS_PER_ROUND = 200,
    MOST_ROUNDS = 500
};

static struct {
    uint64_t words[WORDS];
    _Atomic uint64_t counter, stop;
} memory;

static struct {
    uint64_t address;
    unsigned char handle[MCA_BTL_REG_HANDLE_MAX_SIZE];
} target;

static handle_t *own_handle;
static endpoint_t *endpoint;

/* Between one local word and the target's word at the place of `remote`. */
static struct transfer word(uint64_t *local, const void *remote)
{
    uint64_t offset = (uintptr_t)remote - (uintptr_t)&memory;
    return (struct transfer){
        endpoint, local, own_handle, target.address + offset, (handle_t *)target.handle, 8};
}

static uint64_t read_word(const void *remote)
{
    struct transfer t = word(&memory.words[WORDS - 1], remote);
    FINISH(post_get, &t);
    return memory.words[WORDS - 1];
}

static void write_word(const void *remote, uint64_t value)
{
    memory.words[WORDS - 1] = value;
    struct transfer t = word(&memory.words[WORDS - 1], remote);
    FINISH(post_put, &t);
    btl->btl_flush(btl, endpoint);
}

static void completions_take_every_form(void)
{
    static struct completion done[WORDS];
    static int codes[WORDS];
    int busy = 0, at_once = 0, inline_callbacks = 0, delayed = 0, overtaken = 0;
    for (int i = 0; i < WORDS; i++) {
        memory.words[i] = 1000 + (uint64_t)i;
        struct transfer t = word(&memory.words[i], &memory.words[i]);
        for (; is_busy(codes[i] = post_put(&t, &done[i])); busy++)
            progress();
        at_once += codes[i] == 1;
        inline_callbacks += done[i].calls;
        delayed += codes[i] == OPAL_SUCCESS && !done[i].calls;
    }
    btl->btl_flush(btl, endpoint);
    for (int i = 0; i < WORDS; i++) {
        while (codes[i] == OPAL_SUCCESS && !done[i].calls)
            progress();
        overtaken += i > 0 && done[i].calls && done[i].sequence < done[i - 1].sequence;
    }
    for (int i = 0; i < WORDS; i++) {
        expect(done[i].calls == (codes[i] != 1), "put %d had %d callbacks", i, done[i].calls);
        expect(read_word(&memory.words[i]) == 1000 + (uint64_t)i, "put %d was lost", i);
    }
    expect(busy && at_once && inline_callbacks && delayed && overtaken,
           "busy %d, returned 1 %d, inline %d, delayed %d, overtaken %d", busy, at_once,
           inline_callbacks, delayed, overtaken);
}

static void puts_land_after_their_callbacks(void)
{
    int late = 0;
    for (uint64_t value = 1; value <= 50; value++) {
        struct transfer t = word(&memory.words[0], &memory.words[0]);
        memory.words[0] = value;
        FINISH(post_put, &t);
        memory.words[0] = 0;
        late += read_word(&memory.words[0]) != value;
        btl->btl_flush(btl, endpoint);
        expect(read_word(&memory.words[0]) == value, "a flush left a put behind");
    }
    expect(late > 0, "no put landed late");
}

static void flush_stands_in_for_callbacks(void)
{
    struct transfer t = word(&memory.words[0], &memory.words[0]);
    for (uint64_t value = 1; value <= 50; value++) {
        memory.words[0] = value;
        while (
            is_busy(btl->btl_put(btl, endpoint, t.local, t.remote, t.local_handle, t.remote_handle,
                                 t.size, 0, MCA_BTL_NO_ORDER, NULL, NULL, NULL)))
            progress();
        btl->btl_flush(btl, endpoint);
        expect(read_word(&memory.words[0]) == value, "a put with no callback was lost");
    }
}

static void atomics_compute(void)
{
    static const struct {
        mca_btl_base_atomic_op_t op;
        int64_t before, operand, after;
    } cases[] = {{MCA_BTL_ATOMIC_ADD, -1, 3, 2},  {MCA_BTL_ATOMIC_AND, 12, 10, 8},
                 {MCA_BTL_ATOMIC_OR, 12, 10, 14}, {MCA_BTL_ATOMIC_XOR, 12, 10, 6},
                 {MCA_BTL_ATOMIC_LAND, 4, 2, 1},  {MCA_BTL_ATOMIC_LOR, 0, 2, 1},
                 {MCA_BTL_ATOMIC_LXOR, 4, 2, 0},  {MCA_BTL_ATOMIC_SWAP, 4, -7, -7},
                 {MCA_BTL_ATOMIC_MIN, 4, -7, -7}, {MCA_BTL_ATOMIC_MAX, -7, 4, 4}};
    uint64_t *place = &memory.words[0];
    struct transfer t = word(place, place);
    for (size_t i = 0; i < 2 * sizeof cases / sizeof cases[0]; i++) {
        /* The upper half of the word must survive a 32-bit atomic. */
        uint64_t mask = i % 2 ? UINT32_MAX : UINT64_MAX, rest = ~mask & 0x5555555555555555U;
        uint64_t before = (uint64_t)cases[i / 2].before & mask;
        t.size = i % 2 ? 4 : 8;
        *place = rest;
        write_word(place, before | rest);
        FINISH(post_fetch, &t, cases[i / 2].op, (uint64_t)cases[i / 2].operand);
        expect(*place == (before | rest), "atomic case %zu fetched a wrong value", i);
        expect(read_word(place) == (((uint64_t)cases[i / 2].after & mask) | rest),
               "atomic case %zu left a wrong value", i);
    }
    t.size = 8;
    write_word(place, 5);
    FINISH(post_cswap, &t, 4, 6);
    expect(*place == 5 && read_word(place) == 5, "a compare-and-swap hit that should miss");
    FINISH(post_cswap, &t, 5, 6);
    expect(*place == 5 && read_word(place) == 6, "a compare-and-swap missed that should hit");
}

/* Returns how many increments the target's CPU and the card lost between them. */
static uint64_t race_with_cpu(int rank)
{
    uint64_t adds = 0, total;
    memory.counter = memory.stop = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        struct transfer t = word(&memory.words[0], &memory.counter);
        for (; adds < ADDS_PER_ROUND; adds++)
            FINISH(post_fetch, &t, MCA_BTL_ATOMIC_ADD, 1);
        write_word(&memory.stop, 1);
    }
    for (; rank == 1 && !memory.stop; adds++) {
        memory.counter++;
        if (adds % 1000 == 0)
            sched_yield();
    }
    adds -= memory.counter;
    MPI_Allreduce(&adds, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

static void atomics_agree_with_cpu_only_under_glob(int rank)
{
    bool glob = btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_GLOB, lost = false;
    for (int round = 0; round < (glob ? 5 : MOST_ROUNDS) && !lost; round++)
        lost = race_with_cpu(rank) != 0;
    expect(lost != glob, glob ? "an update was lost under GLOB" : "no update was ever lost");
}

int main(void)
{
    int rank;
    direct_start();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    expect(!(btl->btl_flags & MCA_BTL_FLAGS_SEND) && !btl->btl_send, "it offers send");
    own_handle = registered(&memory, sizeof memory);
    target.address = (uintptr_t)&memory;
    memcpy(target.handle, own_handle, btl->btl_registration_handle_size);
    MPI_Bcast(&target, sizeof target, MPI_BYTE, 1, MPI_COMM_WORLD);
    endpoint = endpoint_of(1);
    if (rank == 0) {
        completions_take_every_form();
        puts_land_after_their_callbacks();
        flush_stands_in_for_callbacks();
        atomics_compute();
    }
    atomics_agree_with_cpu_only_under_glob(rank);
    btl->btl_deregister_mem(btl, own_handle);
    return direct_finish();
}
