/* Offsets and lengths that do not fit into 32 bits. Only the last rank has memory. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

static struct window *lopsided_window(enum flavour flavour, size_t size, int unit)
{
    bool owner = world_rank == world_ranks - 1;
    return window_make_with((struct window_spec){
        .flavour = flavour, .size = owner ? size : 0, .unit = unit, .untouched = true});
}

static void far_accesses(const struct window *w, int owner, size_t far)
{
    const int64_t first = 11, pair[] = {21, 22};
    MPI_Datatype ends;
    MPI_Type_create_hvector(2, 1, (MPI_Aint)far * 8, MPI_INT64_T, &ends);
    MPI_Type_commit(&ends);
    MPI_Win_lock(MPI_LOCK_SHARED, owner, 0, w->win);
    word_put(w, owner, far, &first);
    MPI_Accumulate(pair, 2, MPI_INT64_T, owner, word_disp(w, owner, 1), 1, ends, MPI_SUM, w->win);
    MPI_Win_flush(owner, w->win);
    check_equal(word_fetch(w, owner, far, MPI_SUM, 1), 11);
    check_equal(word_swap_if(w, owner, far, 12, 13), 12);
    check_equal(word_get(w, owner, far + 1), 22);
    MPI_Win_unlock(owner, w->win);
    MPI_Type_free(&ends);
}

/* An offset cut to 32 bits would land on word 0 or 1. */
static void offsets_past_4_gib(enum flavour flavour)
{
    size_t far = 4 * GIB / sizeof(int64_t);
    struct window *w = lopsided_window(flavour, 4 * GIB + 4096, 8);
    int64_t *own = own_words(w);
    if (w->size > 0)
        own[0] = own[1] = own[far] = own[far + 1] = 0;
    window_barrier(w);
    if (w->rank == 0)
        far_accesses(w, w->ranks - 1, far);
    window_barrier(w);
    if (w->size > 0) {
        check_equal(own[0], 0);
        check_equal(own[1], 21);
        check_equal(own[far], 13);
        check_equal(own[far + 1], 22);
    }
    window_free(w);
}

/* 2.5 GiB in blocks of 1 MiB. */
enum {
    BLOCKS = 2560,
    BLOCK_WORDS = 1 << 17
};

static void check_blocks(const int64_t *words, size_t gap, int64_t factor)
{
    for (size_t block = 0; block < BLOCKS; block++) {
        const int64_t *at = words + block * (BLOCK_WORDS + gap);
        for (size_t i = 0; i < BLOCK_WORDS + gap; i++) {
            int64_t want = i < BLOCK_WORDS ? factor * (int64_t)(block * BLOCK_WORDS + i + 1) : 0;
            if (at[i] != want && !check_equal(at[i], want))
                return;
        }
    }
}

static void put_add_and_get(const struct window *w, int owner, MPI_Datatype type)
{
    const int count = BLOCKS * BLOCK_WORDS;
    int64_t *words = test_alloc((size_t)count * sizeof *words);
    MPI_Aint disp = word_disp(w, owner, 0);
    for (int i = 0; i < count; i++)
        words[i] = i + 1;
    MPI_Win_lock(MPI_LOCK_SHARED, owner, 0, w->win);
    MPI_Put(words, count, MPI_INT64_T, owner, disp, 1, type, w->win);
    MPI_Win_flush(owner, w->win);
    MPI_Accumulate(words, count, MPI_INT64_T, owner, disp, 1, type, MPI_SUM, w->win);
    MPI_Win_flush(owner, w->win);
    MPI_Get(words, count, MPI_INT64_T, owner, disp, 1, type, w->win);
    MPI_Win_unlock(owner, w->win);
    check_blocks(words, 0, 2);
    free(words);
}

static void transfer_blocks(enum flavour flavour, size_t gap)
{
    struct window *w = lopsided_window(flavour, BLOCKS * (BLOCK_WORDS + gap) * sizeof(int64_t), 1);
    MPI_Datatype type;
    MPI_Type_vector(BLOCKS, BLOCK_WORDS, BLOCK_WORDS + (int)gap, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    if (w->size > 0)
        memset(w->base, 0, w->size);
    window_barrier(w);
    if (w->rank == 0)
        put_add_and_get(w, w->ranks - 1, type);
    window_barrier(w);
    if (w->size > 0)
        check_blocks(own_words(w), gap, 2);
    MPI_Type_free(&type);
    window_free(w);
}

static void strided_transfer_of_2_5_gib(enum flavour flavour)
{
    transfer_blocks(flavour, 3);
}

static void contiguous_transfer_of_2_5_gib(enum flavour flavour)
{
    transfer_blocks(flavour, 0);
}

#if MPI_VERSION >= 4
static void check_bytes_are(const unsigned char *bytes, size_t count, unsigned factor)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] != (unsigned char)(factor * (i % 251)) &&
            !check_equal(bytes[i], (unsigned char)(factor * (i % 251))))
            return;
    }
}

/* The tally knows only the classic calls, and is told of these. */
static void large_counts(const struct window *w, int owner, MPI_Count count)
{
    const MPI_Datatype type = MPI_UINT8_T;
    unsigned char *bytes = test_alloc((size_t)count);
    MPI_Aint disp = window_disp(w, owner, 0);
    MPI_Request request;
    for (size_t i = 0; i < (size_t)count; i++)
        bytes[i] = (unsigned char)(i % 251);
    MPI_Win_lock(MPI_LOCK_SHARED, owner, 0, w->win);
    MPI_Put_c(bytes, count, type, owner, disp, count, type, w->win);
    MPI_Win_flush(owner, w->win);
    MPI_Accumulate_c(bytes, count, type, owner, disp, count, type, MPI_SUM, w->win);
    MPI_Raccumulate_c(bytes, count, type, owner, disp, count, type, MPI_SUM, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Get_accumulate_c(NULL, 0, type, bytes, count, type, owner, disp, count, type, MPI_NO_OP,
                         w->win);
    MPI_Win_flush(owner, w->win);
    check_bytes_are(bytes, (size_t)count, 3);
    memset(bytes, 0, (size_t)count);
    MPI_Get_c(bytes, count, type, owner, disp, count, type, w->win);
    MPI_Win_flush(owner, w->win);
    check_bytes_are(bytes, (size_t)count, 3);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    const MPI_Count wrapping = ((MPI_Count)1 << 61) + 1;
    check_class(MPI_Put_c(bytes, wrapping, MPI_DOUBLE, owner, disp, wrapping, MPI_DOUBLE, w->win),
                MPI_ERR_COUNT);
    MPI_Win_unlock(owner, w->win);
    window_expect(w, w->peers[owner].route, 5);
    free(bytes);
}

static void counts_past_2_to_the_32(enum flavour flavour)
{
    const size_t count = 4 * GIB + 7;
    struct window *w = lopsided_window(flavour, count, 1);
    if (w->rank == 0)
        large_counts(w, w->ranks - 1, (MPI_Count)count);
    window_barrier(w);
    check_bytes_are(w->base, w->size, 3);
    window_free(w);
}
#endif

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(offsets_past_4_gib, ON_ALL),
        SCENARIO(strided_transfer_of_2_5_gib, ON_ALL),
        SCENARIO(contiguous_transfer_of_2_5_gib, ON_ALL),
#if MPI_VERSION >= 4
        SCENARIO(counts_past_2_to_the_32, ON_ALL | IF_NAMED),
#endif
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
