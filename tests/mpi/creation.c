/* Windows of every flavour on any communicator, with any sizes and displacement units. */
#include "support/scenario.h"

static const int64_t one = 1;

static void ring_on(enum flavour flavour, MPI_Comm comm)
{
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 1000, .comm = comm});
    check_ring(w, w->size, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    word_fetch(w, w->next, 0, MPI_REPLACE, 41);
    check_equal(word_fetch(w, w->next, 0, MPI_SUM, 1), 41);
    check_equal(word_get(w, w->next, 0), 42);
    MPI_Win_unlock(w->next, w->win);
    window_free(w);
}

static void on_comm_self(enum flavour flavour)
{
    ring_on(flavour, MPI_COMM_SELF);
}

static void on_split_communicators(enum flavour flavour)
{
    const int colours[] = {0, world_rank % 2, world_rank / 2, world_rank == 0};
    for (int i = 0; i < LENGTH(colours); i++) {
        MPI_Comm reversed;
        test_case("on_split_communicators, split %d", i);
        MPI_Comm_split(MPI_COMM_WORLD, colours[i], -world_rank, &reversed);
        ring_on(flavour, reversed);
        MPI_Comm_free(&reversed);
    }
}

static void outlives_its_communicator(enum flavour flavour)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 64, .comm = copy});
    MPI_Comm_free(&copy);
    check_ring(w, w->size, 2);
    window_free(w);
}

static void everyone_adds_to_everyone(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    for (int target = 0; target < w->ranks; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        word_add(w, target, 0, &one);
        MPI_Win_unlock(target, w->win);
    }
    window_barrier(w);
    check_equal(own_words(w)[0], w->ranks);
    window_free(w);
}

/* Each origin writes one byte, so many units below the top of each target that has memory. */
static void mark_targets(enum flavour flavour, size_t size, int unit)
{
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = size, .unit = unit});
    unsigned char mark = (unsigned char)(w->rank + 1);
    MPI_Win_fence(0, w->win);
    for (int target = 0; target < w->ranks; target++) {
        const struct window_peer *peer = &w->peers[target];
        MPI_Aint last = (MPI_Aint)((peer->size - 1) / (size_t)peer->unit);
        if (peer->size > 0)
            MPI_Put(&mark, 1, MPI_BYTE, target, peer->start + last - w->rank, 1, MPI_BYTE, w->win);
    }
    MPI_Win_fence(0, w->win);
    size_t step = (size_t)w->spec.unit;
    for (size_t i = 0; i < size; i++) {
        size_t origin = (size - 1) / step - i / step;
        size_t want = i % step == 0 && origin < (size_t)w->ranks ? origin + 1 : 0;
        check_equal(((unsigned char *)w->base)[i], want);
    }
    window_free(w);
}

static void sizes_and_units_differ(enum flavour flavour)
{
    static const int units[] = {8, 1, 3, 4096, 24};
    int unit = units[world_rank % LENGTH(units)];
    mark_targets(flavour, (size_t)unit * (size_t)(world_ranks + 7 * world_rank) + 1, unit);
}

static void most_sizes_are_zero(enum flavour flavour)
{
    for (int owner = 0; owner < world_ranks; owner++) {
        test_case("most_sizes_are_zero, owner %d", owner);
        mark_targets(flavour, world_rank == owner ? 997 : 0, world_rank + 2);
    }
}

static void all_sizes_are_zero(enum flavour flavour)
{
    struct window *w = window_make(flavour, 0);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_class(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win), MPI_SUCCESS);
    check_class(MPI_Put(NULL, 0, MPI_INT, w->next, 0, 0, MPI_INT, w->win), MPI_SUCCESS);
    check_class(MPI_Put(&one, 1, MPI_BYTE, w->next, 0, 1, MPI_BYTE, w->win), MPI_ERR_RMA_RANGE);
    check_class(MPI_Win_unlock(w->next, w->win), MPI_SUCCESS);
    window_free(w);
}

static void on_unaligned_memory(enum flavour flavour)
{
    _Alignas(8) char memory[104] = {0};
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = 99, .memory = memory + 3});
    check_ring(w, w->size, 3);
    check_bytes(memory, "\0\0", 3);
    check_bytes(memory + 102, "\0", 2);
    window_free(w);
}

static void *attribute(const struct window *w, int key)
{
    void *value = NULL;
    int found;
    MPI_Win_get_attr(w->win, key, &value, &found);
    require(found, "attribute %d is missing", key);
    return value;
}

static void has_its_attributes(enum flavour flavour)
{
    static const int flavours[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                                   MPI_WIN_FLAVOR_SHARED, MPI_WIN_FLAVOR_DYNAMIC};
    struct window *w =
        window_make_with((struct window_spec){.flavour = flavour, .size = 48, .unit = 4});
    bool dynamic = flavour == FLAVOUR_DYNAMIC;
    check(attribute(w, MPI_WIN_BASE) == (dynamic ? MPI_BOTTOM : w->base), "the base differs");
    check_equal(*(MPI_Aint *)attribute(w, MPI_WIN_SIZE), dynamic ? 0 : 48);
    check_equal(*(int *)attribute(w, MPI_WIN_DISP_UNIT), dynamic ? 1 : 4);
    check_equal(*(int *)attribute(w, MPI_WIN_CREATE_FLAVOR), flavours[flavour]);
    check_equal(*(int *)attribute(w, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    window_free(w);
}

/* The origin's last epoch may still be on its way when the target asks to free the window. */
static void free_waits_for_other_ranks(enum flavour flavour)
{
    int64_t counter = 0;
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = sizeof counter, .memory = &counter});
    for (int round = 0; round < 20 && w->rank != 0; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        word_add(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
    }
    window_free(w);
    check_equal(counter, world_rank == 0 ? 20 * (world_ranks - 1) : 0);
}

/* MPI_Finalize frees the window, after much of the host has gone. */
static void left_to_finalize(enum flavour flavour)
{
    static struct window *volatile left[FLAVOUR_COUNT];
    left[flavour] = window_make(flavour, 64);
    check_ring(left[flavour], 64, 4);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(on_comm_self, ON_ALL),
        SCENARIO(on_split_communicators, ON_ALL),
        SCENARIO(outlives_its_communicator, ON_ALL),
        SCENARIO(everyone_adds_to_everyone, ON_ALL),
        SCENARIO(sizes_and_units_differ, ON_ALL),
        SCENARIO(most_sizes_are_zero, ON_ALL),
        SCENARIO(all_sizes_are_zero, ON_ALL),
        SCENARIO(on_unaligned_memory, ON_CREATED | ON_DYNAMIC),
        SCENARIO(has_its_attributes, ON_ALL),
        SCENARIO(free_waits_for_other_ranks, ON_CREATED | ON_DYNAMIC),
        SCENARIO(left_to_finalize, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
