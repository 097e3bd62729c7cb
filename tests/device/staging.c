/* When device memory is staged through the host, what is said of it, and what if a copy fails. */
#include "scenarios.h"
#include "strict/sabotage.h"
#include "support/flags.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 100000
};

static const char *const staging_words = "staged through host memory";

/* Collective. Each rank puts host memory at this displacement of the next, and gets it back. */
static void check_round_trip(const struct window *w, MPI_Aint disp, const void *own)
{
    static char sent[SIZE], got[SIZE];
    fill_pattern(sent, SIZE, (uint64_t)w->rank);
    memset(got, 0, SIZE);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(sent, SIZE, MPI_BYTE, w->next, disp, SIZE, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(got, SIZE, MPI_BYTE, w->next, disp, SIZE, MPI_BYTE, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_bytes(got, sent, SIZE);
    fill_pattern(sent, SIZE, (uint64_t)w->previous);
    check_memory(own, sent, SIZE);
}

static void attach_late(const struct window *w)
{
    bool unreached = false;
    for (int rank = 0; rank < w->ranks; rank++)
        unreached |= w->peers[rank].route == ROUTE_RDMA && strcmp(expected_way(), "direct") != 0;
    char *late = memory_make(true, NULL, SIZE);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    check_class(MPI_Win_attach(w->win, late, SIZE), unreached ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
    if (!unreached) {
        MPI_Aint own, next;
        MPI_Get_address(late, &own);
        MPI_Sendrecv(&own, 1, MPI_AINT, w->previous, 0, &next, 1, MPI_AINT, w->next, 0, w->comm,
                     MPI_STATUS_IGNORE);
        check_round_trip(w, next, late);
        MPI_Win_detach(w->win, late);
    }
    memory_free(late);
}

/* Until the program uses the device, a dynamic window keeps its routes and asks for no copy. If it
 * has a BTL that cannot reach the device, it then refuses device memory. */
void idle_device(enum flavour flavour)
{
    struct window *w =
        placed_window_as((struct window_spec){flavour, .size = SIZE}, NO_RANK, "none");
    memory_break_copies(true);
    check_ring(w, SIZE, 1);
    check_equal(memory_break_copies(false), 0);
    attach_late(w);
    check_ring(w, SIZE, 2);
    placed_window_free(w);
}

/* Makes a window on every rank's device, tries it, and returns the warnings of all ranks. */
static int warnings_from(enum flavour flavour, const char *how)
{
    complaints_catch();
    struct window *w =
        placed_window_as((struct window_spec){flavour, .size = SIZE}, EVERY_RANK, how);
    int count = complaints_count(staging_words);
    check_round_trip(w, window_disp(w, w->next, 0), w->base);
    placed_window_free(w);
    return count;
}

/* RDMAX_EXPECT_WARNING is set where the BTL advertises device memory and cannot register it. Each
 * process then says so for its first window alone. */
void warning(enum flavour flavour)
{
    static bool warned;
    bool due = getenv("RDMAX_EXPECT_WARNING") && !warned;
    check_equal(warnings_from(flavour, expected_way()), due ? world_ranks : 0);
    check_equal(warnings_from(flavour, expected_way()), 0);
    warned = true;
}

/* Needs btl/strict. All ranks stage the window, one says so, and the next window is direct. */
void one_rank_cannot_register(enum flavour flavour)
{
    int victim = flavour == FLAVOUR_CREATE ? 0 : world_ranks - 1;
    sabotage_set("fail_registration", world_rank == victim);
    check_equal(warnings_from(flavour, "staged"), 1);
    check_equal(sabotage_set("fail_registration", 0), 0);
    check_equal(warnings_from(flavour, "direct"), 0);
}

/* The owner stays outside MPI, which takes a BTL that reaches the device, or the progress thread.
 */
void absent_owner(enum flavour flavour)
{
    struct window *w = placed_window((struct window_spec){flavour, .size = SIZE}, ONE_RANK);
    atomic_long *done = flags_make(w->comm);
    if (w->rank == THE_ONE_RANK) {
        check(flag_await_outside_mpi(done, w->ranks - 1), "the origins waited for the owner");
    } else {
        const int64_t value = 100 * (w->rank + 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, THE_ONE_RANK, 0, w->win);
        word_put(w, THE_ONE_RANK, (size_t)w->rank, &value);
        MPI_Win_flush(THE_ONE_RANK, w->win);
        check_equal(word_fetch(w, THE_ONE_RANK, (size_t)w->rank, MPI_SUM, 1), value);
        check_equal(word_swap_if(w, THE_ONE_RANK, (size_t)w->rank, value + 1, 7), value + 1);
        check_equal(word_get(w, THE_ONE_RANK, (size_t)w->rank), 7);
        MPI_Win_unlock(THE_ONE_RANK, w->win);
        ++*done;
    }
    window_barrier(w);
    flags_free(done);
    placed_window_free(w);
}

/* The origin puts to THE_ONE_RANK while the victim's device fails, and must be told. */
static void put_fails(enum flavour flavour, int origin, int victim)
{
    test_case("rank %d puts, and a copy fails on rank %d", origin, victim);
    struct window *w = placed_window((struct window_spec){flavour, .size = SIZE}, ONE_RANK);
    char *data = memory_make(origin == victim && origin != THE_ONE_RANK, NULL, SIZE);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    memory_break_copies(w->rank == victim);
    window_barrier(w);
    if (w->rank == origin) {
        check_class(MPI_Win_lock(MPI_LOCK_SHARED, THE_ONE_RANK, 0, w->win), MPI_SUCCESS);
        int put = MPI_Put(data, SIZE, MPI_BYTE, THE_ONE_RANK, window_disp(w, THE_ONE_RANK, 0), SIZE,
                          MPI_BYTE, w->win);
        int unlock = MPI_Win_unlock(THE_ONE_RANK, w->win);
        check_class(put == MPI_SUCCESS ? unlock : put, MPI_ERR_OTHER);
    }
    window_barrier(w);
    check_equal(memory_break_copies(false) > 0, w->rank == victim);
    memory_free(data);
    placed_window_free(w);
}

void failed_copy(enum flavour flavour)
{
    put_fails(flavour, 0, 0);
    if (strcmp(expected_way(), "staged") != 0)
        return;
    put_fails(flavour, THE_ONE_RANK, THE_ONE_RANK);
    for (int origin = 0; origin < world_ranks; origin++)
        if (origin != THE_ONE_RANK)
            put_fails(flavour, origin, THE_ONE_RANK);
}
