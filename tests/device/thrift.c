/* How much is asked of the device. These count the calls of accelerator/guarded. */
#include "guarded.h"
#include "scenarios.h"
#include "support/scenario.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static struct guarded_counts *counts(void)
{
    struct guarded_counts *found = dlsym(RTLD_DEFAULT, "guarded_counts");
    require(found, "accelerator/guarded is not loaded");
    return found;
}

void strided_in_one_copy(enum flavour flavour)
{
    enum {
        BLOCKS = 500,
        BLOCK = 3,
        STRIDE = 7,
        INTS = BLOCKS * STRIDE
    };
    static int values[INTS], want[INTS];
    struct window *w = placed_window((struct window_spec){flavour, .size = sizeof values}, NO_RANK);
    MPI_Datatype type;
    MPI_Type_vector(BLOCKS, BLOCK, STRIDE, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < INTS; i++) {
        values[i] = i + 1;
        want[i] = i % STRIDE < BLOCK ? values[i] : 0;
    }
    int *origin = memory_make(true, values, sizeof values);
    int *result = memory_make(true, NULL, sizeof values);

    long before = counts()->copies;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Put(origin, 1, type, w->next, 0, BLOCKS * BLOCK, MPI_INT, w->win);
    MPI_Win_flush(w->next, w->win);
    check_equal(counts()->copies - before, 1);
    MPI_Get(result, 1, type, w->next, 0, BLOCKS * BLOCK, MPI_INT, w->win);
    MPI_Win_unlock(w->next, w->win);
    check_equal(counts()->copies - before, 2);

    check_memory(result, want, sizeof want);
    memory_free(origin);
    memory_free(result);
    MPI_Type_free(&type);
    placed_window_free(w);
}

/* Gives how often a put and a get ask where an address lies. */
static long questions_under(enum flavour flavour, const char *kinds, bool honoured)
{
    const char *key = "mpi_assert_memory_alloc_kinds";
    struct window_spec spec = {flavour, .size = 256, .info = info_of(key, kinds, NULL)};
    struct window *w =
        honoured ? placed_window_as(spec, NO_RANK, "none") : placed_window(spec, NO_RANK);
    if (honoured)
        check_info(w->win, key, kinds);
    int64_t value = w->rank + 1;
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    long before = counts()->questions;
    word_put(w, w->rank, 0, &value);
    MPI_Win_flush(w->rank, w->win);
    check_equal(word_get(w, w->rank, 0), value);
    long questions = counts()->questions - before;
    MPI_Win_unlock(w->rank, w->win);
    window_barrier(w);
    check_ring(w, spec.size, 1);
    MPI_Info_free(&spec.info);
    placed_window_free(w);
    return questions;
}

void host_memory_asserted(enum flavour flavour)
{
    check_equal(questions_under(flavour, "system", true), 0);
    check_equal(questions_under(flavour, "mpi:alloc_mem,system", true), 0);
    check(questions_under(flavour, "system,cuda:device", false) > 0, "a device was overlooked");
    check(questions_under(flavour, "systems", false) > 0, "an unknown kind counts as the host's");
}
