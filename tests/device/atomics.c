/* Fetch-and-op, compare-and-swap, and accumulates that contend for the same elements. */
#include "scenarios.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Bits 0, 1 and 2 of a mix put the origin, compare and result buffers on the device. */
    MIXES = 8,
    PAIRS = 700,
    ROUNDS = 12,
    SPREAD = 9000 /* elements in a contended accumulate, which is then staged in several parts */
};

struct integer {
    MPI_Datatype type;
    size_t size;
};

/* What one mix does to one element, in this order. Values stay below 128. */
enum step {
    ADD,
    WRONG_GUESS,
    RIGHT_GUESS,
    REPLACE,
    READ,
    STEP_COUNT
};

static const struct {
    int64_t operand, guess, before;
} steps[STEP_COUNT] = {[ADD] = {5, 0, 0},
                       [WRONG_GUESS] = {9, 6, 5},
                       [RIGHT_GUESS] = {40, 5, 5},
                       [REPLACE] = {77, 0, 40},
                       [READ] = {1, 0, 77}};

/* The integer in the first bytes of a word, which has `filler` in the others. */
static int64_t narrowed(int64_t value, size_t size, int64_t filler)
{
    const int8_t v8 = (int8_t)value;
    const int16_t v16 = (int16_t)value;
    const int32_t v32 = (int32_t)value;
    const void *forms[] = {[1] = &v8, [2] = &v16, [4] = &v32, [8] = &value};
    memory_copy(&filler, forms[size], size);
    return filler;
}

static void one_element(const struct window *w, struct integer integer, int target, int mix)
{
    int64_t operands[STEP_COUNT], guesses[STEP_COUNT], blanks[STEP_COUNT], want[STEP_COUNT];
    for (enum step s = 0; s < STEP_COUNT; s++) {
        operands[s] = narrowed(steps[s].operand, integer.size, -1);
        guesses[s] = narrowed(steps[s].guess, integer.size, -2);
        blanks[s] = -3;
        want[s] = narrowed(steps[s].before, integer.size, blanks[s]);
    }
    int64_t *origin = memory_make(mix & 1, operands, sizeof operands);
    int64_t *compare = memory_make(mix & 2, guesses, sizeof guesses);
    int64_t *result = memory_make(mix & 4, blanks, sizeof blanks);
    MPI_Aint disp = window_disp(w, target, (size_t)(w->rank * MIXES + mix) * sizeof(int64_t));
    for (enum step s = 0; s < STEP_COUNT; s++) {
        MPI_Op op = s == ADD ? MPI_SUM : s == REPLACE ? MPI_REPLACE : MPI_NO_OP;
        if (s == WRONG_GUESS || s == RIGHT_GUESS)
            MPI_Compare_and_swap(origin + s, compare + s, result + s, integer.type, target, disp,
                                 w->win);
        else
            MPI_Fetch_and_op(origin + s, result + s, integer.type, target, disp, op, w->win);
    }
    MPI_Win_flush(target, w->win);
    test_case("%zu-byte atomics in mix %d to rank %d, on the device of %s", integer.size, mix,
              target, placement_name());
    check_memory(result, want, sizeof want);
    check_memory(origin, operands, sizeof operands);
    check_memory(compare, guesses, sizeof guesses);
    memory_free(origin);
    memory_free(compare);
    memory_free(result);
}

static struct integer integer_of(int mix, int origin)
{
    const struct integer integers[] = {
        {MPI_INT64_T, 8}, {MPI_INT32_T, 4}, {MPI_INT16_T, 2}, {MPI_INT8_T, 1}};
    return integers[(mix + origin) % LENGTH(integers)];
}

static void each_mix(struct window *w)
{
    MPI_Win_lock_all(0, w->win);
    for (int target = 0; target < w->ranks; target++)
        for (int mix = 0; mix < MIXES; mix++)
            one_element(w, integer_of(mix, w->rank), target, mix);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    int64_t *want = test_alloc(w->size);
    for (int i = 0; i < w->ranks * MIXES; i++)
        want[i] = narrowed(steps[READ].before, integer_of(i % MIXES, i / MIXES).size, 0);
    check_memory(w->base, want, w->size);
    free(want);
}

void single_elements(enum flavour flavour)
{
    size_t size = (size_t)world_ranks * MIXES * sizeof(int64_t);
    on_each_placement((struct window_spec){flavour, .size = size}, each_mix);
}

struct pair {
    short value;
    int index;
};

/* MPI_SHORT_INT has a hole, which must keep its bytes. */
static void fill_pairs(struct pair *pairs, int hole, int rank, bool alternating)
{
    memset(pairs, hole, PAIRS * sizeof *pairs);
    for (int i = 0; i < PAIRS; i++) {
        pairs[i].value = (short)(alternating ? i + (i % 2 ? 1 : -1) : i);
        pairs[i].index = rank;
    }
}

static void larger_pairs(struct window *w)
{
    static struct pair pairs[PAIRS];
    test_case("MPI_MAXLOC on the device of %s", placement_name());
    fill_pairs(pairs, 1, w->rank, false);
    memory_copy(w->base, pairs, sizeof pairs);
    fill_pairs(pairs, 2, w->rank, true);
    struct pair *origin = memory_make(true, pairs, sizeof pairs);
    struct pair *result = memory_make(true, NULL, sizeof pairs);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Get_accumulate(origin, PAIRS, MPI_SHORT_INT, result, PAIRS, MPI_SHORT_INT, w->next, 0,
                       PAIRS, MPI_SHORT_INT, MPI_MAXLOC, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);

    fill_pairs(pairs, 0, w->next, false);
    check_memory(result, pairs, sizeof pairs);
    fill_pairs(pairs, 1, w->rank, false);
    for (int i = 1; i < PAIRS; i += 2) {
        pairs[i].value++;
        pairs[i].index = w->previous;
    }
    check_memory(w->base, pairs, sizeof pairs);
    memory_free(origin);
    memory_free(result);
}

void padded_pairs(enum flavour flavour)
{
    on_each_placement((struct window_spec){flavour, .size = PAIRS * sizeof(struct pair)},
                      larger_pairs);
}

struct contended {
    int64_t tickets, swapped;
    double sums[SPREAD];
};

struct operands {
    int64_t one, guess, next, seen;
    int64_t tickets[ROUNDS];
    double addends[SPREAD];
};

static void increment_by_swapping(const struct window *w, struct operands *device)
{
    MPI_Aint disp = window_disp(w, THE_ONE_RANK, offsetof(struct contended, swapped));
    for (int64_t guess = -1, seen = 0; seen != guess;) {
        guess = seen;
        memory_copy(&device->guess, &guess, sizeof guess);
        memory_copy(&device->next, &(int64_t){guess + 1}, sizeof guess);
        MPI_Compare_and_swap(&device->next, &device->guess, &device->seen, MPI_INT64_T,
                             THE_ONE_RANK, disp, w->win);
        MPI_Win_flush(THE_ONE_RANK, w->win);
        memory_copy(&seen, &device->seen, sizeof seen);
    }
}

static void check_tickets(const struct window *w, const int64_t *tickets)
{
    int total = ROUNDS * w->ranks, *drawn = test_alloc((size_t)total * sizeof *drawn);
    for (int i = 0; i < ROUNDS; i++)
        if (check(tickets[i] >= 0 && tickets[i] < total, "ticket %lld", (long long)tickets[i]))
            drawn[tickets[i]]++;
    MPI_Allreduce(MPI_IN_PLACE, drawn, total, MPI_INT, MPI_SUM, w->comm);
    for (int i = 0; i < total; i++)
        check(drawn[i] == 1, "ticket %d was drawn %d times", i, drawn[i]);
    free(drawn);
}

/* Every rank, the owner too, updates the same elements of the one device. */
static void contend(const struct window *w, int spread)
{
    static struct operands host = {.one = 1};
    static struct contended want;
    for (int i = 0; i < SPREAD; i++) {
        host.addends[i] = (w->rank + 1) * (i + 0.5);
        want.sums[i] = i < spread ? ROUNDS * w->ranks * (w->ranks + 1) * (i + 0.5) / 2 : 0;
    }
    want.tickets = want.swapped = ROUNDS * w->ranks;
    struct operands *device = memory_make(true, &host, sizeof host);
    MPI_Aint sums = window_disp(w, THE_ONE_RANK, offsetof(struct contended, sums));

    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Accumulate(i % 2 ? device->addends : host.addends, spread, MPI_DOUBLE, THE_ONE_RANK,
                       sums, spread, MPI_DOUBLE, MPI_SUM, w->win);
        MPI_Fetch_and_op(&device->one, &device->tickets[i], MPI_INT64_T, THE_ONE_RANK,
                         window_disp(w, THE_ONE_RANK, 0), MPI_SUM, w->win);
        increment_by_swapping(w, device);
    }
    MPI_Win_unlock_all(w->win);

    memory_copy(host.tickets, device->tickets, sizeof host.tickets);
    check_tickets(w, host.tickets);
    if (w->rank == THE_ONE_RANK)
        check_memory(w->base, &want, sizeof want);
    memory_free(device);
}

/* The hint invites the CPU's or the card's own atomics, and neither can reach a device. */
void contention(enum flavour flavour)
{
    for (int hinted = 0; hinted < 2; hinted++) {
        test_case("contention %s acc_single_intrinsic", hinted ? "with" : "without");
        MPI_Info info = info_of("acc_single_intrinsic", hinted ? "true" : "false", NULL);
        struct window_spec spec = {flavour, .size = sizeof(struct contended), .info = info};
        struct window *w = placed_window(spec, ONE_RANK);
        contend(w, hinted ? 1 : SPREAD);
        placed_window_free(w);
        MPI_Info_free(&info);
    }
}
