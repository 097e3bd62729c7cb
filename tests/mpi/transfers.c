/* Put and get at every size and alignment, and the unusual calls that are legal. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

enum {
    MARGIN = 64
};

static void there_and_back(const struct window *w, size_t size, size_t local, size_t remote)
{
    static const char zeros[MARGIN];
    char *own = w->base, *buffer = test_alloc(size + 2 * (size_t)MARGIN);
    MPI_Aint disp = window_disp(w, w->next, remote);
    int count = (int)size;
    test_case("%zu bytes from offset %zu to offset %zu", size, local, remote);
    memset(own, 0, remote + size + MARGIN);
    fill_pattern(buffer + local, size, size + (size_t)w->rank);
    window_barrier(w);

    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    MPI_Put(buffer + local, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_flush(w->next, w->win);
    memset(buffer + local, 0, size);
    MPI_Get(buffer + local, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_unlock(w->next, w->win);
    check_pattern(buffer + local, size, size + (size_t)w->rank);
    check_bytes(buffer, zeros, local);
    check_bytes(buffer + local + size, zeros, MARGIN);

    window_barrier(w);
    check_pattern(own + remote, size, size + (size_t)w->previous);
    check_bytes(own, zeros, remote);
    check_bytes(own + remote + size, zeros, MARGIN);
    free(buffer);
}

static void sizes_around_powers_of_two(enum flavour flavour)
{
    size_t largest = (size_t)test_rounds(MIB);
    struct window *w = window_make(flavour, largest + 3 * (size_t)MARGIN);
    size_t turn = 0;
    for (size_t size = 2; size <= largest; size *= 2, turn++) {
        there_and_back(w, size - 1, turn % 8, turn * 5 % MARGIN);
        there_and_back(w, size, 0, 0);
        there_and_back(w, size + 1, turn * 3 % 8, turn % 8);
    }
    window_free(w);
}

static void larger_than_a_btl_transfer(enum flavour flavour)
{
    size_t size = (size_t)test_rounds(9 * MIB) + 5;
    struct window *w = window_make(flavour, size + 2 * (size_t)MARGIN);
    there_and_back(w, size, 1, 3);
    window_free(w);
}

static void many_small_to_every_rank(enum flavour flavour)
{
    size_t each = (size_t)test_rounds(1000);
    struct window *w = window_make(flavour, each * (size_t)world_ranks * sizeof(int64_t));
    int64_t *values = test_alloc(each * sizeof *values);
    size_t first = (size_t)w->rank * each;
    MPI_Win_lock_all(0, w->win);
    for (size_t i = 0; i < each; i++) {
        values[i] = (int64_t)(first + i + 1);
        for (int target = 0; target < w->ranks; target++)
            word_put(w, target, first + i, &values[i]);
    }
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    for (size_t i = 0; i < each * (size_t)w->ranks; i++)
        check_equal(own_words(w)[i], i + 1);
    free(values);
    window_free(w);
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the gaps must stay untouched */
struct record {
    char tag;
    double weight;
    short counts[3];
};

static MPI_Datatype record_type(void)
{
    const int lengths[] = {1, 1, 3};
    const MPI_Aint starts[] = {offsetof(struct record, tag), offsetof(struct record, weight),
                               offsetof(struct record, counts)};
    const MPI_Datatype members[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT};
    MPI_Datatype type;
    MPI_Type_create_struct(3, lengths, starts, members, &type);
    MPI_Type_commit(&type);
    return type;
}

static void records_of_mixed_types(enum flavour flavour)
{
    enum {
        RECORDS = 30
    };
    struct record sent[RECORDS], got[RECORDS], want[RECORDS];
    struct window *w = window_make(flavour, sizeof sent);
    MPI_Datatype type = record_type();
    MPI_Aint disp = window_disp(w, w->next, 0);
    fill_pattern(sent, sizeof sent, 4);
    memset(got, 0, sizeof got);
    memset(want, 0, sizeof want);
    for (int i = 0; i < RECORDS; i++) {
        want[i].tag = sent[i].tag;
        memcpy(&want[i].weight, &sent[i].weight, sizeof want[i].weight);
        memcpy(want[i].counts, sent[i].counts, sizeof want[i].counts);
    }
    MPI_Win_fence(0, w->win);
    MPI_Put(sent, RECORDS, type, w->next, disp, RECORDS, type, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, RECORDS, type, w->next, disp, RECORDS, type, w->win);
    MPI_Win_fence(0, w->win);
    check_bytes(w->base, want, sizeof want);
    check_bytes(got, want, sizeof want);
    MPI_Type_free(&type);
    window_free(w);
}

static void absolute_addresses(enum flavour flavour)
{
    static int64_t in_data = 5;
    int64_t on_stack = 6;
    struct window *w = window_make(flavour, 2 * sizeof(int64_t));
    MPI_Aint addresses[2], disp = word_disp(w, w->next, 0);
    MPI_Datatype both;
    MPI_Get_address(&on_stack, &addresses[0]);
    MPI_Get_address(&in_data, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT64_T, &both);
    MPI_Type_commit(&both);
    in_data = 5;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Put(MPI_BOTTOM, 1, both, w->next, disp, 2, MPI_INT64_T, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Accumulate(MPI_BOTTOM, 1, both, w->next, disp, 2, MPI_INT64_T, MPI_PROD, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get(MPI_BOTTOM, 1, both, w->next, disp, 2, MPI_INT64_T, w->win);
    MPI_Win_unlock(w->next, w->win);
    check_equal(on_stack, 36);
    check_equal(in_data, 25);
    MPI_Type_free(&both);
    window_free(w);
}

static void less_than_the_receiver_describes(enum flavour flavour)
{
    const int sent[] = {1, 2, 3}, landed[] = {2, 0, 4, 0, 6, 0, 0, 0};
    const int fetched[] = {2, -1, 0, -1, 4, -1, -1, -1};
    int got[] = {-1, -1, -1, -1, -1, -1, -1, -1};
    struct window *w = window_make(flavour, sizeof landed);
    MPI_Aint disp = window_disp(w, w->next, 0);
    MPI_Datatype four;
    MPI_Type_vector(4, 1, 2, MPI_INT, &four);
    MPI_Type_commit(&four);
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    MPI_Put(sent, 3, MPI_INT, w->next, disp, 1, four, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Accumulate(sent, 3, MPI_INT, w->next, disp, 1, four, MPI_SUM, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get(got, 1, four, w->next, disp, 3, MPI_INT, w->win);
    MPI_Win_unlock(w->next, w->win);
    window_barrier(w);
    check_bytes(w->base, landed, sizeof landed);
    check_bytes(got, fetched, sizeof fetched);
    MPI_Type_free(&four);
    window_free(w);
}

static void move_nothing(const struct window *w, int target, int count, MPI_Datatype type)
{
    int64_t sent = 7, got = 8;
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Win_lock_all(0, w->win);
    MPI_Put(&sent, count, type, target, disp, count, type, w->win);
    MPI_Get(&got, count, type, target, disp, count, type, w->win);
    MPI_Accumulate(&sent, count, type, target, disp, count, type, MPI_REPLACE, w->win);
    MPI_Get_accumulate(&sent, count, type, &got, count, type, target, disp, count, type,
                       MPI_REPLACE, w->win);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    check_equal(got, 8);
    check_equal(own_words(w)[0], 0);
}

static void empty_calls(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    move_nothing(w, w->next, 0, MPI_INT);
    move_nothing(w, w->next, 3, empty);
    move_nothing(w, MPI_PROC_NULL, 1, MPI_INT);
    MPI_Type_free(&empty);
    window_free(w);
}

static void from_one_window_into_another(enum flavour flavour)
{
    size_t size = 40000;
    struct window *from = window_make(flavour, size), *to = window_make(flavour, size);
    fill_pattern(from->base, size, (uint64_t)from->rank);
    MPI_Win_fence(0, from->win);
    MPI_Get(to->base, (int)size, MPI_BYTE, from->next, window_disp(from, from->next, 0), (int)size,
            MPI_BYTE, from->win);
    MPI_Win_fence(0, from->win);
    check_pattern(to->base, size, (uint64_t)from->next);
    window_free(from);
    check_ring(to, size, 9);
    window_free(to);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(sizes_around_powers_of_two, ON_ALL),
        SCENARIO(larger_than_a_btl_transfer, ON_ALL),
        SCENARIO(many_small_to_every_rank, ON_ALL),
        SCENARIO(records_of_mixed_types, ON_ALL),
        SCENARIO(absolute_addresses, ON_ALL),
        SCENARIO(less_than_the_receiver_describes, ON_ALL),
        SCENARIO(empty_calls, ON_ALL),
        SCENARIO(from_one_window_into_another, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
