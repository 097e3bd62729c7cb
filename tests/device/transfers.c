/* Puts, gets and accumulates of every size and shape. */
#include "mpi/shapes.h"
#include "round.h"
#include "scenarios.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALL = SHAPE_MULTIPLE,
    SHAPED = 15 * SHAPE_MULTIPLE,
    MEDIUM = 900 * SHAPE_MULTIPLE,  /* 70 KiB */
    LARGE = 28000 * SHAPE_MULTIPLE, /* 2.1 MiB */
    LONGEST_ODD = 1031
};

static struct window_spec room_for(enum flavour flavour, struct round round, bool shaped)
{
    return (struct window_spec){flavour, .size = round_room(round, shaped)};
}

static void each_epoch(struct window *w)
{
    for (enum epoch epoch = 0; epoch < EPOCH_COUNT; epoch++)
        round_run(w, (struct round){SMALL, .on_device = BOTH_ON_DEVICE, .epoch = epoch});
    for (int on_device = 0; on_device < BOTH_ON_DEVICE; on_device++)
        round_run(w, (struct round){SMALL, .on_device = on_device, .epoch = EPOCH_REQUESTS});
}

void epochs(enum flavour flavour)
{
    on_each_placement(room_for(flavour, (struct round){.elements = SMALL}, false), each_epoch);
}

static void each_size(struct window *w)
{
    round_run(w, (struct round){MEDIUM / 9, .on_device = BOTH_ON_DEVICE, .epoch = EPOCH_LOCK});
    round_run(w, (struct round){MEDIUM, .on_device = BOTH_ON_DEVICE, .epoch = EPOCH_REQUESTS});
    round_run(w, (struct round){MEDIUM, .epoch = EPOCH_FENCE});
}

void sizes(enum flavour flavour)
{
    on_each_placement(room_for(flavour, (struct round){.elements = MEDIUM}, false), each_size);
}

/* Each shape takes each of the three roles. */
static void each_shape(struct window *w)
{
    for (int i = 0; i < SHAPE_KINDS; i++)
        round_run(w, (struct round){SHAPED, i, (i + 2) % SHAPE_KINDS, (i + 5) % SHAPE_KINDS,
                                    i % 4 ? BOTH_ON_DEVICE : i / 4, .epoch = i % EPOCH_COUNT});
}

void derived_types(enum flavour flavour)
{
    on_each_placement(room_for(flavour, (struct round){.elements = SHAPED}, true), each_shape);
}

/* One rank's window is on the device, so both kinds of target are met. */
void megabytes(enum flavour flavour)
{
    struct round plain = {LARGE, .on_device = BOTH_ON_DEVICE, .calls = CALL_FETCH_AND_ADD + 1};
    plain.epoch = flavour == FLAVOUR_CREATE ? EPOCH_REQUESTS : EPOCH_FENCE;
    struct window *w = placed_window(room_for(flavour, plain, false), ONE_RANK);
    round_run(w, plain);
    placed_window_free(w);
}

/* One call of 9 MiB, which is staged in parts that end inside blocks of all three types. */
void long_strided(enum flavour flavour)
{
    enum {
        BLOCKS = 23,
        BLOCK = 103001,
        STRIDE = BLOCK + 5,
        INTS = BLOCKS * STRIDE
    };
    const size_t size = INTS * sizeof(int);
    struct window *w = placed_window((struct window_spec){flavour, .size = size}, ONE_RANK);
    int *values = test_alloc(size), *want = test_alloc(size);
    MPI_Datatype type;
    MPI_Type_vector(BLOCKS, BLOCK, STRIDE, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < INTS; i++)
        values[i] = i + 1;
    memory_copy(w->base, values, size);
    window_barrier(w);
    if (w->rank == 0) {
        int *origin = memory_make(true, values, size), *result = memory_make(true, NULL, size);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, THE_ONE_RANK, 0, w->win);
        MPI_Get_accumulate(origin, 1, type, result, 1, type, THE_ONE_RANK, 0, 1, type, MPI_SUM,
                           w->win);
        MPI_Win_unlock(THE_ONE_RANK, w->win);
        for (int i = 0; i < INTS; i++)
            want[i] = i % STRIDE < BLOCK ? values[i] : 0;
        check_memory(result, want, size);
        memory_free(origin);
        memory_free(result);
    }
    window_barrier(w);
    for (int i = 0; i < INTS; i++)
        want[i] = w->rank == THE_ONE_RANK && i % STRIDE < BLOCK ? 2 * values[i] : values[i];
    check_memory(w->base, want, size);
    MPI_Type_free(&type);
    free(values);
    free(want);
    placed_window_free(w);
}

/* Starts and ends that no transport's alignment fits, up to the last byte of the window. */
static void odd_pieces(struct window *w)
{
    static const int lengths[] = {1, 2, 7, 9, 63, 65, LONGEST_ODD};
    char sent[LONGEST_ODD + 1], want[2 * LONGEST_ODD] = {0};
    for (int i = 0; i < LENGTH(lengths); i++) {
        int length = lengths[i];
        size_t offset = i % 2 ? w->size - (size_t)length : (size_t)i + 1;
        MPI_Aint disp = window_disp(w, w->next, offset);
        test_case("%d bytes at %zu on the device of %s", length, offset, placement_name());
        fill_pattern(sent, sizeof sent, (uint64_t)i * w->ranks + w->rank);
        char *origin = memory_make(true, sent, (size_t)length + 1);
        char *result = memory_make(true, NULL, (size_t)length + 1);
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
        MPI_Put(origin + 1, length, MPI_BYTE, w->next, disp, length, MPI_BYTE, w->win);
        MPI_Win_fence(0, w->win);
        MPI_Get(result + 1, length, MPI_BYTE, w->next, disp, length, MPI_BYTE, w->win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
        sent[0] = 0;
        check_memory(result, sent, (size_t)length + 1);
        fill_pattern(sent, sizeof sent, (uint64_t)i * w->ranks + w->previous);
        memcpy(want + offset, sent + 1, (size_t)length);
        check_memory(w->base, want, sizeof want);
        memory_free(origin);
        memory_free(result);
    }
}

void odd_bytes(enum flavour flavour)
{
    on_each_placement((struct window_spec){flavour, .size = 2 * LONGEST_ODD}, odd_pieces);
}
