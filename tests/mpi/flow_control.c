/* A rank that floods a slow target before one flush grows by at most 64 MiB, and so does the
 * target. Rank 1 floods rank 0, which calls MPI only when rank 1 has come to a halt. */
#include "support/flags.h"
#include "support/scenario.h"
#include "support/usage.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ISSUED,
    FINISHED
};

static const long allowed_growth = 64 * (long)MIB;

struct flood {
    struct window *w;
    void (*issue)(const struct flood *flood, long index);
    long calls;
    char *buffer;
    MPI_Datatype type;
};

static long larger(long a, long b)
{
    return a > b ? a : b;
}

static long peak_while_serving(atomic_long *flags)
{
    long peak = 0;
    while (!flags[FINISHED]) {
        long issued = flags[ISSUED];
        usleep(300);
        for (int i = 0; i < 200 && flags[ISSUED] == issued; i++)
            serve_others();
        peak = larger(peak, resident_bytes());
    }
    return peak;
}

static long peak_while_issuing(const struct flood *flood, atomic_long *flags)
{
    long peak = 0, interval = larger(flood->calls / 500, 1);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, flood->w->win);
    for (long i = 0; i < flood->calls; i++) {
        flood->issue(flood, i);
        atomic_store_explicit(&flags[ISSUED], i + 1, memory_order_relaxed);
        if (i % interval == 0)
            peak = larger(peak, resident_bytes());
    }
    peak = larger(peak, resident_bytes());
    MPI_Win_unlock(0, flood->w->win);
    flags[FINISHED] = 1;
    return larger(peak, resident_bytes());
}

static void check_bounded(const struct flood *flood)
{
    require(flood->w->ranks == 2, "this needs two ranks");
    atomic_long *flags = flags_make(flood->w->comm);
    long before = resident_bytes();
    long peak = flood->w->rank == 0 ? peak_while_serving(flags) : peak_while_issuing(flood, flags);
    check(peak - before <= allowed_growth, "%ld calls made me grow by %ld MiB", flood->calls,
          (peak - before) / (long)MIB);
    window_barrier(flood->w);
    flags_free(flags);
}

static void add_one(const struct flood *flood, long index)
{
    static const int64_t one = 1;
    word_add(flood->w, 0, (size_t)index % 2, &one);
}

static void ten_million_accumulates(enum flavour flavour)
{
    struct flood flood = {.w = window_make(flavour, 16), .issue = add_one, .calls = 10000000};
    check_bounded(&flood);
    for (int i = 0; i < 2 && world_rank == 0; i++)
        check_equal(own_words(flood.w)[i], flood.calls / 2);
    window_free(flood.w);
}

static void put_or_get_a_byte(const struct flood *flood, long index)
{
    const struct window *w = flood->w;
    MPI_Aint disp = window_disp(w, 0, (size_t)index);
    if (index % 2)
        MPI_Put(flood->buffer + index, 1, MPI_BYTE, 0, disp, 1, MPI_BYTE, w->win);
    else
        MPI_Get(flood->buffer + index, 1, MPI_BYTE, 0, disp, 1, MPI_BYTE, w->win);
}

/* Each side starts with every second byte of a pattern, and ends with all of it. */
static void ten_million_puts_and_gets(enum flavour flavour)
{
    size_t size = 10000000;
    struct flood flood = {
        .w = window_make(flavour, size), .issue = put_or_get_a_byte, .calls = (long)size};
    flood.buffer = flood.w->base;
    fill_pattern(flood.buffer, size, 1);
    for (size_t i = world_rank == 0; i < size; i += 2)
        flood.buffer[i] = 0;
    check_bounded(&flood);
    check_pattern(flood.buffer, size, 1);
    window_free(flood.w);
}

enum {
    BLOCK_WORDS = MIB / sizeof(int64_t)
};

/* The strided half has to be packed, and so cannot be sent from where it lies. */
static void add_a_block(const struct flood *flood, long index)
{
    const struct window *w = flood->w;
    MPI_Accumulate(flood->buffer, index % 2 ? 1 : BLOCK_WORDS,
                   index % 2 ? flood->type : MPI_INT64_T, 0, word_disp(w, 0, 0), BLOCK_WORDS,
                   MPI_INT64_T, MPI_SUM, w->win);
}

static void add_blocks(enum flavour flavour, long mebibytes)
{
    struct flood flood = {.w = window_make(flavour, MIB), .issue = add_a_block, .calls = mebibytes};
    int64_t *ones = test_alloc(2 * MIB);
    for (int i = 0; i < 2 * BLOCK_WORDS; i++)
        ones[i] = 1;
    flood.buffer = (char *)ones;
    MPI_Type_vector(BLOCK_WORDS / 64, 64, 128, MPI_INT64_T, &flood.type);
    MPI_Type_commit(&flood.type);
    check_bounded(&flood);
    for (int i = 0; i < BLOCK_WORDS && world_rank == 0; i++)
        check_equal(own_words(flood.w)[i], mebibytes);
    MPI_Type_free(&flood.type);
    free(ones);
    window_free(flood.w);
}

static void hundreds_of_megabytes(enum flavour flavour)
{
    add_blocks(flavour, 320);
}

static void several_gigabytes(enum flavour flavour)
{
    add_blocks(flavour, 4096);
}

/* Here it is the target that would grow, if it packed a whole reply at once. */
static void get_a_strided_half(const struct flood *flood, long index)
{
    MPI_Aint disp = window_disp(flood->w, 0, (size_t)index * 512);
    MPI_Get(flood->buffer + index * 512, 1, flood->type, 0, disp, 1, flood->type, flood->w->win);
}

static void large_strided_gets(enum flavour flavour)
{
    size_t size = 192 * MIB;
    struct flood flood = {.w = window_make(flavour, size), .issue = get_a_strided_half, .calls = 2};
    flood.buffer = flood.w->base;
    fill_pattern(flood.buffer, size, (uint64_t)world_rank);
    MPI_Type_vector((int)(size / 1024), 512, 1024, MPI_BYTE, &flood.type);
    MPI_Type_commit(&flood.type);
    check_bounded(&flood);
    check_pattern(flood.buffer, size, 0);
    MPI_Type_free(&flood.type);
    window_free(flood.w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(ten_million_accumulates, ON_CREATED | ON_DYNAMIC),
        SCENARIO(hundreds_of_megabytes, ON_CREATED | ON_DYNAMIC),
        SCENARIO(ten_million_puts_and_gets, ON_CREATED | ON_DYNAMIC | IF_NAMED),
        SCENARIO(several_gigabytes, ON_CREATED | ON_DYNAMIC | IF_NAMED),
        SCENARIO(large_strided_gets, ON_CREATED | ON_DYNAMIC | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
