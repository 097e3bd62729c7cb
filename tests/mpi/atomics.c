/* Accumulates that meet on an element lose nothing, and those of one origin apply in order. */
#include "support/scenario.h"

#include <stdlib.h>

static const int64_t one = 1;
static const int64_t near_carry = 0xfffffff0; /* counting from here needs all 64 bits */

static void check_total(const struct window *w, size_t index, int64_t want)
{
    window_barrier(w);
    if (w->rank == 0)
        check_equal(own_words(w)[index], want);
}

static void increment_by_swapping(const struct window *w, int64_t *guess)
{
    for (int64_t seen; (seen = word_swap_if(w, 0, 0, *guess, *guess + 1)) != *guess;)
        *guess = seen;
    ++*guess;
}

static void count_by_swapping(struct window *w)
{
    long rounds = test_rounds(200);
    int64_t guess = own_words(w)[0] = near_carry;
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    for (long i = 0; i < rounds; i++)
        increment_by_swapping(w, &guess);
    MPI_Win_unlock_all(w->win);
    check_total(w, 0, near_carry + rounds * w->ranks);
    window_free(w);
}

static void swaps_count_exactly(enum flavour flavour)
{
    count_by_swapping(window_make(flavour, sizeof(int64_t)));
}

static void draw_tickets(struct window *w)
{
    long rounds = test_rounds(300), total = rounds * w->ranks;
    int *drawn = test_alloc((size_t)total * sizeof *drawn);
    MPI_Win_lock_all(0, w->win);
    for (long i = 0; i < rounds; i++) {
        int64_t ticket = word_fetch(w, 0, 0, MPI_SUM, 1);
        if (check(ticket >= 0 && ticket < total, "ticket %lld of %ld", (long long)ticket, total))
            drawn[ticket]++;
    }
    MPI_Win_unlock_all(w->win);
    MPI_Allreduce(MPI_IN_PLACE, drawn, (int)total, MPI_INT, MPI_SUM, w->comm);
    for (long i = 0; i < total; i++)
        check(drawn[i] == 1, "ticket %ld was drawn %d times", i, drawn[i]);
    free(drawn);
    window_free(w);
}

static void tickets_are_unique(enum flavour flavour)
{
    draw_tickets(window_make(flavour, sizeof(int64_t)));
}

static void exact_with_single_intrinsics(enum flavour flavour)
{
    struct window_spec spec = {.flavour = flavour, .size = sizeof(int64_t)};
    spec.info = info_of("acc_single_intrinsic", "true", NULL);
    draw_tickets(window_make_with(spec));
    count_by_swapping(window_make_with(spec));
    MPI_Info_free(&spec.info);
}

static void all_add_to_rank_zero(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    long rounds = test_rounds(500);
    int64_t amount = w->rank + 1, each_round = w->ranks * (w->ranks + 1) / 2;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
    for (long i = 0; i < rounds; i++)
        word_add(w, 0, 0, &amount);
    MPI_Win_unlock(0, w->win);
    check_total(w, 0, rounds * each_round);

    MPI_Win_fence(0, w->win);
    for (long i = 0; i < rounds; i++)
        word_add(w, 0, 0, &amount);
    MPI_Win_fence(0, w->win);
    check_total(w, 0, 2 * rounds * each_round);
    window_free(w);
}

/* Each rank takes the four ways of adding in turn, out of step with the others. */
static void single_meets_bulk(enum flavour flavour)
{
    enum {
        WORDS = 1024,
        STRIDE = 341
    };
    struct window *w = window_make(flavour, WORDS * sizeof(int64_t));
    int64_t ones[WORDS], guess = 0, rounds = test_rounds(60);
    MPI_Aint disp = word_disp(w, 0, 0);
    MPI_Datatype sparse;
    MPI_Type_vector(4, 1, STRIDE, MPI_INT64_T, &sparse);
    MPI_Type_commit(&sparse);
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, w->win);
    for (long turn = w->rank; turn < w->rank + 4 * rounds; turn++) {
        if (turn % 4 == 0)
            word_fetch(w, 0, 0, MPI_SUM, 1);
        else if (turn % 4 == 1)
            MPI_Accumulate(ones, WORDS, MPI_INT64_T, 0, disp, WORDS, MPI_INT64_T, MPI_SUM, w->win);
        else if (turn % 4 == 2)
            increment_by_swapping(w, &guess);
        else
            MPI_Accumulate(ones, 4, MPI_INT64_T, 0, disp, 1, sparse, MPI_SUM, w->win);
    }
    MPI_Win_unlock_all(w->win);
    check_total(w, 0, 4 * rounds * w->ranks);
    for (int i = 1; i < WORDS && w->rank == 0; i++)
        check_equal(own_words(w)[i], (i % STRIDE == 0 ? 2 : 1) * rounds * w->ranks);
    MPI_Type_free(&sparse);
    window_free(w);
}

/* An update that rewrites a whole word would undo its neighbours'. */
static void neighbouring_bytes(enum flavour flavour)
{
    struct window *w = window_make(flavour, 64);
    long rounds = test_rounds(200);
    uint8_t step = 1, before;
    MPI_Win_lock_all(0, w->win);
    for (long i = 0; i < rounds; i++) {
        MPI_Fetch_and_op(&step, &before, MPI_UINT8_T, 0, window_disp(w, 0, (size_t)w->rank),
                         MPI_SUM, w->win);
        MPI_Win_flush(0, w->win);
        check_equal(before, i);
    }
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

/* An element that straddles a page also straddles any stripe or cache line. */
static void element_across_pages(enum flavour flavour)
{
    struct window *w = window_make(flavour, 3 * (size_t)4096);
    long rounds = test_rounds(200);
    uint64_t offset = 4096 - (uintptr_t)w->base % 4096 + 4096 - 4;
    double half = 0.5, total = 0;
    MPI_Bcast(&offset, 1, MPI_UINT64_T, 0, w->comm);
    MPI_Aint disp = window_disp(w, 0, offset);
    MPI_Win_lock_all(0, w->win);
    for (long i = 0; i < rounds; i++)
        MPI_Accumulate(&half, 1, MPI_DOUBLE, 0, disp, 1, MPI_DOUBLE, MPI_SUM, w->win);
    MPI_Win_flush(0, w->win);
    window_barrier(w);
    MPI_Fetch_and_op(NULL, &total, MPI_DOUBLE, 0, disp, MPI_NO_OP, w->win);
    MPI_Win_unlock_all(w->win);
    check_equal(total * 2, rounds * w->ranks);
    window_free(w);
}

/* Large and small calls may travel differently, and must still not overtake each other. */
static void one_origin_keeps_order(enum flavour flavour)
{
    enum {
        ROUNDS = 4
    };
    int words = (int)test_rounds(40000);
    struct window *w = window_make(flavour, (size_t)words * sizeof(int64_t));
    int64_t *tens = test_alloc(w->size), *before = test_alloc(w->size * ROUNDS);
    int64_t seen[ROUNDS][2], three = 3, thirty = 30, seven = 7;
    MPI_Aint first = word_disp(w, w->next, 0), last = word_disp(w, w->next, (size_t)words - 1);
    for (int i = 0; i < words; i++)
        tens[i] = 10;
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    for (size_t i = 0; i < ROUNDS; i++) {
        MPI_Get_accumulate(tens, words, MPI_INT64_T, before + i * (size_t)words, words, MPI_INT64_T,
                           w->next, first, words, MPI_INT64_T, MPI_REPLACE, w->win);
        MPI_Accumulate(&three, 1, MPI_INT64_T, w->next, last, 1, MPI_INT64_T, MPI_PROD, w->win);
        MPI_Compare_and_swap(&seven, &thirty, &seen[i][0], MPI_INT64_T, w->next, last, w->win);
        MPI_Accumulate(tens, words, MPI_INT64_T, w->next, first, words, MPI_INT64_T, MPI_SUM,
                       w->win);
        MPI_Fetch_and_op(&one, &seen[i][1], MPI_INT64_T, w->next, last, MPI_SUM, w->win);
    }
    MPI_Win_unlock(w->next, w->win);
    for (size_t i = 0; i < ROUNDS; i++) {
        check_equal(before[(i + 1) * (size_t)words - 1], i == 0 ? 0 : 18);
        check_equal(seen[i][0], 30);
        check_equal(seen[i][1], 17);
    }
    free(tens);
    free(before);
    window_free(w);
}

static void swaps_among_large_puts(enum flavour flavour)
{
    enum {
        PUTS = 16,
        PUT_BYTES = 256 * 1024
    };
    struct window *w = window_make(flavour, 8 + (size_t)world_ranks * PUTS * PUT_BYTES);
    size_t block = (size_t)PUTS * PUT_BYTES;
    char *bulk = test_alloc(block);
    int64_t guess = 0, wins = 0;
    fill_pattern(bulk, block, (uint64_t)w->rank);
    for (long round = 0; round < test_rounds(10000) / w->ranks; round++) {
        MPI_Win_lock(round % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        for (size_t at = 0; at < block && round % 250 == 0; at += PUT_BYTES)
            MPI_Put(bulk + at, PUT_BYTES, MPI_BYTE, 0,
                    window_disp(w, 0, 8 + (size_t)w->rank * block + at), PUT_BYTES, MPI_BYTE,
                    w->win);
        int64_t next = guess + 1, seen = -1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_INT64_T, 0, word_disp(w, 0, 0), w->win);
        MPI_Win_unlock(0, w->win);
        wins += seen == guess;
        guess = seen == guess ? next : seen;
    }
    MPI_Allreduce(MPI_IN_PLACE, &wins, 1, MPI_INT64_T, MPI_SUM, w->comm);
    check(wins > 0, "no swap succeeded");
    check_total(w, 0, wins);
    for (int rank = 0; rank < w->ranks && w->rank == 0; rank++)
        check_pattern((char *)w->base + 8 + (size_t)rank * block, block, (uint64_t)rank);
    free(bulk);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(swaps_count_exactly, ON_ALL),
        SCENARIO(tickets_are_unique, ON_ALL),
        SCENARIO(exact_with_single_intrinsics, ON_ALL),
        SCENARIO(all_add_to_rank_zero, ON_ALL),
        SCENARIO(single_meets_bulk, ON_ALL),
        SCENARIO(neighbouring_bytes, ON_ALL),
        SCENARIO(element_across_pages, ON_ALL),
        SCENARIO(one_origin_keeps_order, ON_ALL),
        SCENARIO(swaps_among_large_puts, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
