/* The standard's info keys and stock osc/rdma's: shown, honoured, and ignored when misspelt. */
#include "support/scenario.h"

/* Open MPI 4.1 shows whatever MPI_Win_set_info was given, whatever the component made of it. */
#define HOST_ECHOES_SET_INFO (OMPI_MAJOR_VERSION < 5)

static struct window *hinted(enum flavour flavour, MPI_Info info)
{
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = 200, .unit = 8, .info = info});
    MPI_Info_free(&info);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    return w;
}

static void set_hint(const struct window *w, const char *key, const char *value)
{
    MPI_Info info = info_of(key, value, NULL);
    check_class(MPI_Win_set_info(w->win, info), MPI_SUCCESS);
    MPI_Info_free(&info);
}

static void check_ordered_under_a_lock(const struct window *w)
{
    const int64_t six = 6, seven = 7;
    MPI_Aint disp = word_disp(w, w->next, 0);
    require(check_class(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win), MPI_SUCCESS), "no lock");
    MPI_Accumulate(&six, 1, MPI_INT64_T, w->next, disp, 1, MPI_INT64_T, MPI_REPLACE, w->win);
    MPI_Accumulate(&seven, 1, MPI_INT64_T, w->next, disp, 1, MPI_INT64_T, MPI_PROD, w->win);
    check_equal(word_fetch(w, w->next, 0, MPI_NO_OP, 0), 42);
    MPI_Win_unlock(w->next, w->win);
    window_barrier(w);
}

static void check_defaults(const struct window *w)
{
    check_info(w->win, "no_locks", "false");
    check_info(w->win, "rdmax_lazy_locks", "false");
    check_info(w->win, "accumulate_ordering", "rar,raw,war,waw");
    check_info(w->win, "accumulate_ops", "same_op_no_op");
    check_info(w->win, "same_size", "false");
    check_info(w->win, "same_disp_unit", "false");
    check_info(w->win, "acc_single_intrinsic", "false");
    check_info(w->win, "mpi_accumulate_granularity", "0");
    if (w->flavour == FLAVOUR_SHARED)
        check_info(w->win, "alloc_shared_noncontig", "false");
}

static void defaults(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    check_defaults(w);
    window_free(w);
}

static void given_at_creation(enum flavour flavour)
{
    struct window *w = hinted(flavour, info_of("accumulate_ordering", "none", "accumulate_ops",
                                               "same_op", "same_size", "true", "same_disp_unit",
                                               "true", "acc_single_intrinsic", "true", NULL));
    check_info(w->win, "accumulate_ordering", "none");
    check_info(w->win, "accumulate_ops", "same_op");
    check_info(w->win, "same_size", "true");
    check_info(w->win, "same_disp_unit", "true");
    check_info(w->win, "acc_single_intrinsic", "true");
    check_ring(w, w->size, 1);
    window_free(w);
}

static void no_locks_can_be_changed(enum flavour flavour)
{
    struct window *w = hinted(flavour, info_of("no_locks", "true", NULL));
    check_info(w->win, "no_locks", "true");
    check_ring(w, w->size, 2);

    set_hint(w, "no_locks", "false");
    check_info(w->win, "no_locks", "false");
    window_barrier(w);
    check_ordered_under_a_lock(w);

    set_hint(w, "no_locks", "true");
    check_info(w->win, "no_locks", "true");
    window_free(w);
}

/* Rank 0 alone gives hints that need all ranks, and an alignment that binds all. */
static void only_what_holds_is_shown(enum flavour flavour)
{
    bool allocated = flavour == FLAVOUR_ALLOCATE || flavour == FLAVOUR_SHARED;
    MPI_Info info = info_of("no_such_key", "true", NULL);
    struct window *w = window_make(flavour, 8);
    bool asks = w->rank == 0, alone = w->ranks == 1;
    window_free(w);
    if (asks) {
        MPI_Info_set(info, "alloc_shared_noncontig", "true");
        MPI_Info_set(info, "acc_single_intrinsic", "true");
        MPI_Info_set(info, "mpi_accumulate_granularity", "8");
        MPI_Info_set(info, "rdmax_reserve_memory", "true");
        MPI_Info_set(info, "mpi_minimum_memory_alignment", allocated ? "65536" : "3000");
    }
    w = hinted(flavour, info);
    check_info(w->win, "no_such_key", "(absent)");
    check_info(w->win, "mpi_minimum_memory_alignment", allocated ? "65536" : "(absent)");
    if (!alone) {
        if (!HOST_ECHOES_SET_INFO)
            set_hint(w, "alloc_shared_noncontig", "true");
        check_defaults(w);
        check_info(w->win, "rdmax_reserve_memory", allocated ? "true" : "(absent)");
    }
    window_free(w);
}

static void misspelt_values_are_ignored(enum flavour flavour)
{
    static const char *const hints[][2] = {
        {"no_locks", "ture"},
        {"accumulate_ordering", "nnoe"},
        {"same_size", "yse"},
        {"same_disp_unit", "-"},
        {"acc_single_intrinsic", "maybe"},
        {"mpi_minimum_memory_alignment", "page"},
        {"mpi_minimum_memory_alignment", "-4096"},
        {"mpi_minimum_memory_alignment", "99999999999999999999999"},
        {"mpi_accumulate_granularity", "-8"},
        {"no_such_key", "true"},
    };
    for (int i = 0; i < LENGTH(hints); i++) {
        test_case("misspelt %s=%s", hints[i][0], hints[i][1]);
        struct window_spec spec = {.flavour = flavour, .unit = world_rank % 2 ? 4 : 8};
        spec.size = 16 * (size_t)(world_rank + 1);
        spec.info = info_of(hints[i][0], hints[i][1], NULL);
        struct window *w = window_make_with(spec);
        MPI_Info_free(&spec.info);
        check_defaults(w);
        set_hint(w, hints[i][0], hints[i][1]);
        /* At creation, Open MPI refuses this one before it asks any component. */
        set_hint(w, "accumulate_ops", "same_opp");
        if (!HOST_ECHOES_SET_INFO)
            check_defaults(w);
        check_ordered_under_a_lock(w);
        MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
        check_equal(word_get(w, w->next, w->peers[w->next].size / 8 - 1), 0);
        MPI_Win_unlock(w->next, w->win);
        window_free(w);
    }
}

static void minimum_alignment(enum flavour flavour)
{
    struct window *w = hinted(flavour, info_of("mpi_minimum_memory_alignment", "262144",
                                               "alloc_shared_noncontig", "true", NULL));
    check_info(w->win, "mpi_minimum_memory_alignment", "262144");
    check_equal((uintptr_t)w->base % 262144, 0);
    check_ring(w, w->size, 3);
    window_free(w);
}

/* For a configuration with the rdma route. */
static void granularity_chooses_atomics(enum flavour flavour)
{
    static const char *const domains[][2] = {
        {"0", "network"}, {"1", "lock-free"}, {"8", "lock-free"}, {"4096", "network"}};
    for (int i = 0; i < LENGTH(domains); i++) {
        struct window *w =
            hinted(flavour, info_of("mpi_accumulate_granularity", domains[i][0], NULL));
        check_info(w->win, "mpi_accumulate_granularity", domains[i][0]);
        check_info(w->win, "rdmax_atomicity", domains[i][1]);
        check_ordered_under_a_lock(w);
        window_free(w);
    }
}

/* The keys that tests trust cannot be written by the program. */
static void reports_cannot_be_forged(enum flavour flavour)
{
    struct window *w = hinted(flavour, info_of("osc_component", "other", NULL));
    if (!HOST_ECHOES_SET_INFO)
        set_hint(w, "osc_component", "other");
    check_info(w->win, "osc_component", "rdmax");
    window_free(w);
}

static void parameters_give_the_defaults(enum flavour flavour)
{
    struct window *w = window_make(flavour, 24);
    check_info(w->win, "acc_single_intrinsic", "true");
    check_info(w->win, "no_locks", "true");
    if (flavour == FLAVOUR_ALLOCATE)
        check_equal((uintptr_t)w->base % 131072, 0);
    window_free(w);

    w = hinted(flavour, info_of("no_locks", "false", "acc_single_intrinsic", "false", NULL));
    check_ordered_under_a_lock(w);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(defaults, ON_ALL),
        SCENARIO(given_at_creation, ON_ALL),
        SCENARIO(no_locks_can_be_changed, ON_ALL),
        SCENARIO(only_what_holds_is_shown, ON_ALL),
        SCENARIO(misspelt_values_are_ignored, ON_ALL),
        SCENARIO(minimum_alignment, ON_ALLOCATED | ON_SHARED),
        SCENARIO(granularity_chooses_atomics, ON_CREATED | IF_NAMED),
        SCENARIO(reports_cannot_be_forged, ON_ALL),
        SCENARIO(parameters_give_the_defaults, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
