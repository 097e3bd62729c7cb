/* The generator reaches what it claims to: a soak's worth of programs has every call under every
 * epoch, and transfers just under, at and just over each threshold. Nothing here starts MPI. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PROGRAMS = 1000,
    RANKS = 4,
    NEAR_BYTES = 32,
    NEAR_PIECES = 2
};

enum side {
    UNDER = 1,
    AT = 2,
    OVER = 4
};

struct options options = {.threads = 1, .sharers = 1, .thin = 1};

static const size_t byte_limits[] = {8,    64,    256,   1024,  2048,  4096,
                                     8192, 16384, 32768, 65536, 131072};
static const size_t piece_limits[] = {128, 256, 1024};

static struct {
    unsigned bytes[GET_ACCUMULATE + 1][LENGTH(byte_limits)], pieces[LENGTH(piece_limits)];
    bool calls[LOCK_ALL + 1][COMPARE_AND_SWAP + 1], reductions[NO_OP + 1];
    bool negative, empty;
} seen;

static int gaps;

static unsigned side_of(size_t value, size_t limit, size_t near)
{
    if (value + near < limit || value > limit + near)
        return 0;
    return value < limit ? UNDER : value == limit ? AT : OVER;
}

static void count_op(const struct round *round, const struct op *op)
{
    const struct basic *basic = op->target.basic;
    size_t bytes = op->count * basic_size(basic);
    for (int i = 0; op->call <= GET_ACCUMULATE && i < LENGTH(byte_limits); i++)
        seen.bytes[op->call][i] |= side_of(bytes, byte_limits[i], NEAR_BYTES);
    for (int i = 0; i < LENGTH(piece_limits); i++)
        seen.pieces[i] |= side_of(op->target.run_count, piece_limits[i], NEAR_PIECES);
    if (op->call <= COMPARE_AND_SWAP)
        seen.calls[round->epoch][op->call] = true;
    seen.reductions[op->reduction] = true;
    seen.negative |= op->target.low < 0;
    seen.empty |= op->count == 0;
}

static void count_program(uint64_t seed)
{
    struct program *p = program_draw(mix(seed, 0), seed % FLAVOUR_COUNT, RANKS);
    for (const struct round *round = p->rounds; round < p->rounds + p->round_count; round++)
        for (size_t i = 0; i < round->op_count; i++)
            count_op(round, &round->ops[i]);
    program_free(p);
}

#define expect(found, ...) ((found) ? (void)0 : (void)(gaps++, printf("missing: " __VA_ARGS__)))

int main(void)
{
    const unsigned all_sides = UNDER | AT | OVER;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++)
        count_program(seed);
    for (int call = PUT; call <= GET_ACCUMULATE; call++)
        for (int i = 0; i < LENGTH(byte_limits); i++)
            expect(seen.bytes[call][i] == all_sides, "call %d around %zu bytes\n", call,
                   byte_limits[i]);
    for (int i = 0; i < LENGTH(piece_limits); i++)
        expect(seen.pieces[i] == all_sides, "types of around %zu pieces\n", piece_limits[i]);
    for (int epoch = FENCE; epoch <= LOCK_ALL; epoch++)
        for (int call = PUT; call <= COMPARE_AND_SWAP; call++)
            expect(seen.calls[epoch][call], "call %d in epoch %d\n", call, epoch);
    for (int i = SUM; i <= NO_OP; i++)
        expect(seen.reductions[i], "%s\n", reduction_name(i));
    expect(seen.negative, "negative displacements\n");
    expect(seen.empty, "empty transfers\n");
    if (gaps == 0)
        puts("ok");
    return gaps ? EXIT_FAILURE : EXIT_SUCCESS;
}
