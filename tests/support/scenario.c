#include "scenario.h"

#include <stdlib.h>
#include <string.h>

static bool named(int argc, char **argv, const char *name)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return false;
}

int test_run(int argc, char **argv, const struct scenario *scenarios, int count)
{
    int flavours_named = 0, scenarios_named = 0, runs = 0;
    for (enum flavour f = 0; f < FLAVOUR_COUNT; f++)
        flavours_named += named(argc, argv, flavour_names[f]);
    for (int i = 0; i < count; i++)
        scenarios_named += named(argc, argv, scenarios[i].name);
    require(flavours_named + scenarios_named == argc - 1, "an argument names nothing");

    for (const struct scenario *s = scenarios; s < scenarios + count; s++) {
        if (scenarios_named ? !named(argc, argv, s->name) : (s->when & IF_NAMED) != 0)
            continue;
        for (enum flavour f = 0; f < FLAVOUR_COUNT; f++) {
            if (!(s->when & (1U << f)) || (flavours_named && !named(argc, argv, flavour_names[f])))
                continue;
            test_case("%s", s->name);
            s->run(f);
            runs++;
        }
    }
    require(runs > 0, "the arguments leave nothing to run");
    return test_finish();
}

void check_ring(const struct window *w, size_t size, uint64_t seed)
{
    char *buffer = test_alloc(size);
    MPI_Aint disp = window_disp(w, w->next, 0);
    int count = (int)size;
    fill_pattern(buffer, size, seed + (uint64_t)w->rank);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    check_pattern(w->base, size, seed + (uint64_t)w->previous);
    memset(buffer, 0, size);
    MPI_Get(buffer, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_pattern(buffer, size, seed + (uint64_t)w->rank);
    free(buffer);
}

void greet_everyone(MPI_Comm comm)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    for (int step = 1; step < ranks; step++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + step) % ranks, 0, NULL, 0, MPI_BYTE,
                     (rank + ranks - step) % ranks, 0, comm, MPI_STATUS_IGNORE);
}

int64_t *own_words(const struct window *w)
{
    return w->base;
}

MPI_Aint word_disp(const struct window *w, int target, size_t index)
{
    return window_disp(w, target, index * sizeof(int64_t));
}

void word_add(const struct window *w, int target, size_t index, const int64_t *amount)
{
    MPI_Accumulate(amount, 1, MPI_INT64_T, target, word_disp(w, target, index), 1, MPI_INT64_T,
                   MPI_SUM, w->win);
}

void word_put(const struct window *w, int target, size_t index, const int64_t *value)
{
    MPI_Put(value, 1, MPI_INT64_T, target, word_disp(w, target, index), 1, MPI_INT64_T, w->win);
}

int64_t word_get(const struct window *w, int target, size_t index)
{
    int64_t value = -1;
    MPI_Get(&value, 1, MPI_INT64_T, target, word_disp(w, target, index), 1, MPI_INT64_T, w->win);
    MPI_Win_flush(target, w->win);
    return value;
}

int64_t word_fetch(const struct window *w, int target, size_t index, MPI_Op op, int64_t operand)
{
    int64_t before = -1;
    MPI_Fetch_and_op(&operand, &before, MPI_INT64_T, target, word_disp(w, target, index), op,
                     w->win);
    MPI_Win_flush(target, w->win);
    return before;
}

int64_t word_swap_if(const struct window *w, int target, size_t index, int64_t old, int64_t value)
{
    int64_t before = -1;
    MPI_Compare_and_swap(&value, &old, &before, MPI_INT64_T, target, word_disp(w, target, index),
                         w->win);
    MPI_Win_flush(target, w->win);
    return before;
}

MPI_Group group_of_rank(const struct window *w, int rank)
{
    MPI_Group all, group;
    MPI_Win_get_group(w->win, &all);
    MPI_Group_incl(all, 1, &rank, &group);
    MPI_Group_free(&all);
    return group;
}

MPI_Group group_without(const struct window *w, int rank)
{
    MPI_Group all, group;
    MPI_Win_get_group(w->win, &all);
    MPI_Group_excl(all, 1, &rank, &group);
    MPI_Group_free(&all);
    return group;
}

void *alloc_shareable(size_t size)
{
    void *memory;
    MPI_Info info = info_of("mpool_hints", "mpool=rdmax", NULL);
    MPI_Alloc_mem((MPI_Aint)size, info, (void *)&memory);
    MPI_Info_free(&info);
    return memory;
}
