/* Draws a program: its hints, displacement units and rounds, and from them its windows' sizes. */
#include "model.h"

#include <stdlib.h>

/* Makes room for one more in an array whose capacity is the next power of two. */
void *grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    void *larger = realloc(array, (count ? 2 * count : 1) * size);
    require(larger, "no memory for %zu items of %zu bytes", 2 * count, size);
    return larger;
}

bool round_is_passive(const struct round *round)
{
    return round->epoch >= LOCK_EACH;
}

bool op_fetches(const struct op *op)
{
    return op->call != PUT && op->call != ACCUMULATE;
}

bool op_sends(const struct op *op)
{
    return op->reduction != NO_OP;
}

static int by_turn(const void *left, const void *right)
{
    const struct op *a = left, *b = right;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

static void draw_epoch(struct planner *p, const struct round *before, bool is_last)
{
    struct round *round = p->round;
    round->starts_open = before && before->ends_open;
    round->epoch = below(&p->random, p->program->no_locks ? PSCW + 1 : LOCK_ALL + 1);
    if (round->starts_open)
        round->epoch = before->epoch;
    /* Between chained fences there is no safe moment to attach. */
    bool can_chain = round->epoch == LOCK_ALL ||
                     (round->epoch == FENCE && p->program->flavour != FLAVOUR_DYNAMIC);
    round->ends_open = can_chain && !is_last && chance(&p->random, 45);
    round->asserts = chance(&p->random, 35);
    round->seed = draw(&p->random);
}

static void draw_round(struct planner *p)
{
    struct program *program = p->program;
    struct round *round = p->round;
    memset(p->used, 0, (size_t)program->ranks * sizeof *p->used);
    size_t left = skewed(&p->random, 3 + 12 / (size_t)options.thin);
    do {
        scenario_draw(p);
    } while (--left > 0);
    qsort(round->ops, round->op_count, sizeof *round->ops, by_turn);
    for (int rank = 0; rank < program->ranks; rank++)
        if (p->used[rank] > program->sizes[rank])
            program->sizes[rank] = p->used[rank];
}

static void draw_units(struct planner *p)
{
    static const int units[] = {1, 1, 1, 2, 4, 8, 8, 16, 3, 24};
    struct program *program = p->program;
    bool alike = chance(&p->random, 40);
    for (int rank = 0; rank < program->ranks; rank++) {
        int unit = alike && rank > 0 ? program->units[0] : units[below(&p->random, LENGTH(units))];
        program->units[rank] = program->flavour == FLAVOUR_DYNAMIC ? 1 : unit;
    }
}

/* Usually a window ends with the last byte in use, and is empty where nobody aims at it. */
static void pad_sizes(struct planner *p)
{
    struct program *program = p->program;
    bool alike = chance(&p->random, 20);
    size_t largest = 0;
    for (int rank = 0; rank < program->ranks; rank++) {
        program->sizes[rank] += chance(&p->random, 25) ? skewed(&p->random, 5000) : 0;
        largest = program->sizes[rank] > largest ? program->sizes[rank] : largest;
    }
    for (int rank = 0; alike && rank < program->ranks; rank++)
        program->sizes[rank] = largest;
}

struct program *program_draw(uint64_t seed, enum flavour flavour, int ranks)
{
    struct program *program = test_alloc(sizeof *program);
    struct planner p = {.random = {seed}, .program = program};
    size_t thin = (size_t)options.thin;
    p.budget = 2 * MIB / thin;
    p.used = test_alloc((size_t)ranks * sizeof *p.used);
    *program = (struct program){.seed = seed, .flavour = flavour, .ranks = ranks};
    program->units = test_alloc((size_t)ranks * sizeof *program->units);
    program->sizes = test_alloc((size_t)ranks * sizeof *program->sizes);
    program->single_intrinsic = chance(&p.random, 15);
    program->no_locks = chance(&p.random, 8);
    program->round_count = 2 + (int)below(&p.random, thin > 4 ? 2 : MAX_ROUNDS - 1);
    draw_units(&p);
    for (int i = 0; i < program->round_count; i++) {
        p.round = &program->rounds[i];
        draw_epoch(&p, i ? p.round - 1 : NULL, i == program->round_count - 1);
        draw_round(&p);
    }
    pad_sizes(&p);
    free(p.used);
    return program;
}

void program_free(struct program *p)
{
    for (struct round *round = p->rounds; round < p->rounds + p->round_count; round++) {
        for (size_t i = 0; i < round->op_count; i++) {
            free(round->ops[i].source.runs);
            free(round->ops[i].result.runs);
            free(round->ops[i].target.runs);
        }
        free(round->ops);
        free(round->areas);
    }
    free(p->units);
    free(p->sizes);
    free(p);
}
