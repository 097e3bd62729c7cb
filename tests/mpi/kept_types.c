/* Irregular datatypes that are used again and again, whose layouts rdmax keeps. The host's own
 * packing gives the expected values. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 40000, /* of 32 bits, in each buffer */
    BYTES = WORDS * sizeof(int32_t),
    MOST_PIECES = 400,
    USES = 3 /* a long layout is kept from its second use on, and then sent */
};

static uint64_t seed;

static int draw(int limit)
{
    seed = seed * 6364136223846793005U + 1;
    return (int)((seed >> 33) % (uint64_t)limit);
}

/* Of `words` words, in short pieces whose lengths are multiples of `grain`, and in any order. */
static MPI_Datatype draw_type(int words, int grain)
{
    static int lengths[WORDS], starts[WORDS];
    int count = 0;
    for (int at = draw(8); words; at += lengths[count++] + 1 + draw(4)) {
        int length = grain * (1 + draw(4));
        lengths[count] = length < words ? length : words;
        starts[count] = at;
        words -= lengths[count];
    }
    for (int swaps = draw(2) * count; swaps; swaps--) {
        int a = draw(count), b = draw(count), length = lengths[a], start = starts[a];
        lengths[a] = lengths[b], starts[a] = starts[b];
        lengths[b] = length, starts[b] = start;
    }
    MPI_Datatype type;
    MPI_Type_indexed(count, lengths, starts, MPI_INT32_T, &type);
    MPI_Type_commit(&type);
    return type;
}

typedef struct {
    MPI_Datatype type;
    int count;
} side;

/* Copies or adds from one side to the other, as the host sees their types. */
static void model(int32_t *to, side to_side, const int32_t *from, side from_side, bool adds)
{
    static int32_t packed[2][WORDS];
    int size = 0, old_size = 0, position = 0;
    MPI_Pack(from, from_side.count, from_side.type, packed[0], BYTES, &size, MPI_COMM_SELF);
    MPI_Pack(to, to_side.count, to_side.type, packed[1], BYTES, &old_size, MPI_COMM_SELF);
    for (int i = 0; i < size / (int)sizeof *to; i++)
        packed[1][i] = (int32_t)((uint32_t)packed[0][i] + (adds ? (uint32_t)packed[1][i] : 0));
    MPI_Unpack(packed[1], old_size, &position, to, to_side.count, to_side.type, MPI_COMM_SELF);
}

/* All ranks draw the same, so each can work out what its own window must hold. */
static void use(const struct window *w, side own, side target, int call)
{
    static int32_t buffer[WORDS], wanted_buffer[WORDS], wanted_window[WORDS];
    fill_pattern(buffer, BYTES, (uint64_t)draw(1000));
    memcpy(wanted_buffer, buffer, BYTES);
    memcpy(wanted_window, w->base, BYTES);
    MPI_Aint disp = window_disp(w, w->next, 0);
    MPI_Win_fence(0, w->win);
    if (call == 0)
        MPI_Put(buffer, own.count, own.type, w->next, disp, target.count, target.type, w->win);
    else if (call == 1)
        MPI_Accumulate(buffer, own.count, own.type, w->next, disp, target.count, target.type,
                       MPI_SUM, w->win);
    else
        MPI_Get(buffer, own.count, own.type, w->next, disp, target.count, target.type, w->win);
    MPI_Win_fence(0, w->win);
    if (call < 2)
        model(wanted_window, target, buffer, own, call == 1);
    else
        model(wanted_buffer, own, wanted_window, target, false);
    check_bytes(w->base, wanted_window, BYTES);
    check_bytes(buffer, wanted_buffer, BYTES);
}

/* Each round's types are freed, and the next ones tend to get their addresses. The last are left to
 * the end of MPI. */
static void types_come_and_go(enum flavour flavour)
{
    struct window *w = window_make(flavour, BYTES);
    seed = 1;
    for (long rounds_left = test_rounds(60); rounds_left--;) {
        int grain = 1 << draw(4), words = grain * (1 + draw(MOST_PIECES));
        side target = {draw_type(words, grain), 1}, other = {draw_type(words, 1 << draw(3)), 1};
        side copy = {MPI_DATATYPE_NULL, 1};
        for (int i = 0; i < 3 * 3 * USES; i++) {
            const side origins[] = {{MPI_INT32_T, words}, target, other};
            use(w, origins[i / 3 % 3], target, i % 3);
        }
        MPI_Type_dup(target.type, &copy.type);
        MPI_Type_free(&target.type);
        for (int i = 0; i < USES; i++)
            use(w, other, copy, i);
        if (rounds_left) {
            MPI_Type_free(&copy.type);
            MPI_Type_free(&other.type);
        }
    }
    window_free(w);
}

/* A type keeps the layout of one count, and a target those of a few types. */
static void counts_and_types_take_turns(enum flavour flavour)
{
    enum {
        TYPES = 24,
        TYPE_WORDS = 600
    };
    struct window *w = window_make(flavour, BYTES);
    side types[TYPES];
    seed = 2;
    for (int i = 0; i < TYPES; i++)
        types[i] = (side){draw_type(TYPE_WORDS, 1 << draw(3)), 1};
    for (long turns = test_rounds(500); turns--;) {
        side *target = &types[draw(TYPES)];
        target->count = draw(4) ? target->count : 1 + draw(5);
        for (int uses = 1 + draw(USES + 1); uses--;)
            use(w, draw(2) ? *target : (side){MPI_INT32_T, target->count * TYPE_WORDS}, *target,
                draw(3));
    }
    for (int i = 0; i < TYPES; i++)
        MPI_Type_free(&types[i].type);
    window_free(w);
}

/* For the message route. Spelt out, the pieces of these gets would double their batches. */
static void a_list_is_sent_once(enum flavour flavour)
{
    enum {
        GETS = 50,
        TYPE_WORDS = WORDS / 4
    };
    struct window *w = window_make(flavour, BYTES);
    seed = 3;
    side target = {draw_type(TYPE_WORDS, 1), 1}, own = {MPI_INT32_T, TYPE_WORDS};
    for (int i = 0; i < USES; i++)
        use(w, own, target, 2);
    int32_t *results = test_alloc((size_t)GETS * TYPE_WORDS * sizeof *results);
    unsigned long long trips[2];
    for (int spread = 0; spread < 2; spread++) {
        trips[spread] = -window_message_round_trips(w);
        for (int i = 0; i < GETS; i++)
            MPI_Get(results + (size_t)i * TYPE_WORDS, own.count, own.type, w->next,
                    window_disp(w, w->next, 0), (spread ? target : own).count,
                    (spread ? target : own).type, w->win);
        MPI_Win_fence(0, w->win);
        trips[spread] += window_message_round_trips(w);
    }
    check(trips[0] && trips[1] <= trips[0] + trips[0] / 2,
          "%llu batches, and %llu without the type", trips[1], trips[0]);
    free(results);
    MPI_Type_free(&target.type);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(types_come_and_go, ON_CREATED | ON_ALLOCATED),
        SCENARIO(counts_and_types_take_turns, ON_DYNAMIC | ON_ALLOCATED),
        SCENARIO(a_list_is_sent_once, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
