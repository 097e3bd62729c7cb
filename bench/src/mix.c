/* A mixed cell: its name, its buffers and its check. One runs at a time. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mix_loop *mix_timed_loop = mix_loop_in_c;

enum element {
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    SHORT,
    COMPLEX,
    BYTE
};

enum sides {
    IN_TARGET,
    IN_ORIGIN,
    IN_BOTH
};

struct side {
    MPI_Datatype type;
    int count;
    size_t step; /* from one call of a burst to the next */
    bool is_spread;
};

static struct {
    struct mix_calls calls;
    struct mix_shape shape;
    enum element element;
    enum sides sides;
    bool is_fresh;
    uint32_t seed;
    MPI_Op op;
    MPI_Datatype derived;
    struct side own, target;
} cell;

MPI_Datatype mix_new_type(void)
{
    return mix_shape_type(&cell.shape);
}

int mix_fresh_type(void)
{
    return MPI_Type_c2f(mix_new_type());
}

static int plain_call(void)
{
    return cell.calls.call % MIX_RPUT;
}

/* Small whole numbers, so that sums are exact. */
static void fill(char *memory, size_t bytes, size_t salt)
{
    size_t size = cell.element == COMPLEX ? sizeof(double) : (size_t)cell.shape.size;
    for (size_t i = 0; i < bytes / size; i++) {
        int value = (int)((i + 31 * salt) % 101 + 1);
        if (cell.element == FLOAT)
            ((float *)memory)[i] = (float)value;
        else if (cell.element == DOUBLE || cell.element == COMPLEX)
            ((double *)memory)[i] = value;
        else
            ((char *)memset(memory + i * size, 0, size))[0] = (char)value;
    }
}

static struct side side_of(bool is_spread)
{
    const struct mix_shape *shape = &cell.shape;
    if (is_spread && shape->constructor != MIX_PLAIN)
        return (struct side){cell.derived, shape->count,
                             (size_t)shape->count * shape->extent * shape->size, true};
    return (struct side){shape->element, shape->elements, (size_t)shape->elements * shape->size,
                         false};
}

static size_t burst_bytes(struct side side)
{
    return side.step * (size_t)cell.calls.burst;
}

/* The buffers are as programs have them, from malloc. */
static size_t open_cell(size_t bytes)
{
    int size;
    MPI_Type_size(cell.shape.element, &size);
    mix_shape_draw(&cell.shape, bytes > (size_t)size ? (int)(bytes / size) : 1, cell.seed);
    cell.derived = mix_new_type();
    cell.own = side_of(cell.sides != IN_TARGET);
    cell.target = side_of(cell.sides != IN_ORIGIN);
    cell.target.step += cell.calls.burst > 1 ? 3 * (size_t)size : 0;
    cell.calls.source = memory_malloc(2 * burst_bytes(cell.own));
    cell.calls.result = memory_malloc(burst_bytes(cell.own));
    return burst_bytes(cell.target);
}

static void close_cell(void)
{
    MPI_Type_free(&cell.derived);
    mix_shape_free(&cell.shape);
    free(cell.calls.source);
    free(cell.calls.result);
}

/* The values that a swap compares with follow its source, and are the target's first. */
static void fill_all(char *source, char *result, char *window)
{
    fill(source, 2 * burst_bytes(cell.own), 1);
    fill(result, burst_bytes(cell.own), 2);
    fill(window, burst_bytes(cell.target), 3);
    for (int k = 0; cell.calls.call == MIX_CAS && k < cell.calls.burst; k++)
        memcpy(source + burst_bytes(cell.own) + k * cell.own.step, window + k * cell.target.step,
               cell.own.step);
}

static void fill_cell(struct trial *trial)
{
    fill_all(cell.calls.source, cell.calls.result, trial->window.memory);
}

static void run_calls(struct trial *trial, long iterations)
{
    struct mix_calls *calls = &cell.calls;
    MPI_Group world, peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &trial->peer, &peer);
    calls->start = trial->start;
    calls->own_step = (MPI_Aint)cell.own.step;
    calls->target_step = (MPI_Aint)cell.target.step;
    calls->is_origin = trial_is_origin(trial);
    calls->peer = trial->peer;
    calls->own_count = cell.own.count;
    calls->target_count = cell.target.count;
    calls->own_is_fresh = cell.is_fresh && cell.own.is_spread;
    calls->target_is_fresh = cell.is_fresh && cell.target.is_spread;
    calls->win = MPI_Win_c2f(trial->window.win);
    calls->own_type = MPI_Type_c2f(cell.own.type);
    calls->target_type = MPI_Type_c2f(cell.target.type);
    calls->op = MPI_Op_c2f(cell.op);
    calls->group = MPI_Group_c2f(peer);
    mix_timed_loop(calls, iterations);
    MPI_Group_free(&peer);
    MPI_Group_free(&world);
}

static void run_by_hand(struct trial *trial, long iterations)
{
    bool gets = plain_call() == MIX_GET, adds = plain_call() == MIX_ACC;
    for (long i = 0; i < iterations * cell.calls.burst; i++) {
        size_t k = cell.calls.burst > 1 ? (size_t)(i % cell.calls.burst) : 0;
        char *target = trial->window.memory + k * cell.target.step;
        if (gets)
            mix_shape_by_hand(&cell.shape, cell.calls.result + k * cell.own.step,
                              cell.own.is_spread, target, cell.target.is_spread, false);
        else
            mix_shape_by_hand(&cell.shape, target, cell.target.is_spread,
                              cell.calls.source + k * cell.own.step, cell.own.is_spread, adds);
    }
}

static void repack(bool packs, char *packed, char *memory, struct side side)
{
    int bytes = cell.shape.elements * cell.shape.size, position = 0;
    if (packs)
        MPI_Pack(memory, side.count, side.type, packed, bytes, &position, MPI_COMM_SELF);
    else
        MPI_Unpack(packed, bytes, &position, memory, side.count, side.type, MPI_COMM_SELF);
}

/* One call, by the MPI's own packing and reduction. */
static void model_call(char *source, char *result, char *target, char *old, char *operand)
{
    int call = plain_call();
    repack(true, old, target, cell.target);
    repack(true, operand, source, cell.own);
    if (call != MIX_PUT && call != MIX_ACC)
        repack(false, old, result, cell.own);
    if (call == MIX_GET || cell.op == MPI_NO_OP)
        return;
    if (call != MIX_PUT && call != MIX_CAS && cell.op != MPI_REPLACE)
        MPI_Reduce_local(old, operand, cell.shape.elements, cell.shape.element, cell.op);
    repack(false, operand, target, cell.target);
}

/* After one iteration from the first values. */
static bool check_cell(const struct trial *trial)
{
    size_t own = burst_bytes(cell.own), size = burst_bytes(cell.target);
    size_t packed = (size_t)cell.shape.elements * cell.shape.size;
    char *source = memory_allocate(2 * own), *result = memory_allocate(own);
    char *window = memory_allocate(size), *room = memory_allocate(2 * packed);
    fill_all(source, result, window);
    for (size_t k = 0; k < (size_t)cell.calls.burst; k++)
        model_call(source + k * cell.own.step, result + k * cell.own.step,
                   window + k * cell.target.step, room, room + packed);
    bool has_target = trial_is_origin(trial) == trial_has(trial, TRAIT_MESSAGES);
    bool right = !memcmp(source, cell.calls.source, 2 * own) &&
                 (!trial_is_origin(trial) || !memcmp(result, cell.calls.result, own)) &&
                 (!has_target || !memcmp(window, trial->window.memory, size));
    free(source);
    free(result);
    free(window);
    free(room);
    return right;
}

/* The place of the next word of a name in a list of words; or -1. */
static int take_word(char **name, const char *choices)
{
    const char *word = strsep(name, "/");
    for (int index = 0; word && *choices; index++) {
        size_t length = strcspn(choices, " ");
        if (length == strlen(word) && !strncmp(word, choices, length))
            return index;
        choices += length + (choices[length] == ' ');
    }
    *name = NULL;
    return -1;
}

static long take_number(char **name)
{
    const char *word = strsep(name, "/");
    return word ? strtol(word, NULL, 10) : -1;
}

static bool read_name(const char *text)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    const MPI_Datatype elements[] = {
        MPI_INT, MPI_LONG, MPI_FLOAT, MPI_DOUBLE, MPI_SHORT, MPI_C_DOUBLE_COMPLEX, MPI_BYTE};
    char copy[NAME_BYTES], *name = copy;
    snprintf(copy, sizeof copy, "%s", text);
    memset(&cell, 0, sizeof cell);
    cell.calls.call = take_word(&name, "put get acc getacc fop cas rput rget racc rgetacc");
    int op = take_word(&name, "sum max replace noop");
    cell.element = take_word(&name, "int long float double short complex byte");
    cell.shape.constructor = take_word(
        &name, "plain contiguous vector hvector 2d 3d struct indexed-block indexed hindexed");
    cell.sides = take_word(&name, "target origin both");
    cell.is_fresh = take_word(&name, "reused fresh");
    cell.calls.epoch = take_word(&name, "flush exclusive shared fence pscw");
    cell.calls.burst = (int)take_number(&name);
    long seed = take_number(&name);
    if (seed < 0 || op < 0 || cell.calls.burst < 1)
        return false;
    cell.seed = (uint32_t)seed;
    cell.op = ops[op];
    cell.shape.element = elements[cell.element];
    return true;
}

const struct operation *mix_find(const char *name, bool has_window)
{
    static const struct own_data data = {open_cell, fill_cell, check_cell, close_cell};
    static const unsigned traits[] = {[MIX_FLUSH] = TRAIT_LOCK_ALL,
                                      [MIX_FENCE] = TRAIT_FENCE | TRAIT_ACTIVE,
                                      [MIX_PSCW] = TRAIT_ACTIVE};
    static struct operation found = {.name = "mix", .data = &data};
    if (!read_name(name))
        return NULL;
    found.loop = has_window ? run_calls : run_by_hand;
    found.traits = has_window ? traits[cell.calls.epoch] : TRAIT_MESSAGES;
    return &found;
}
