/* Calls that MPI forbids and stock components accept do their one plain thing. loose.sh checks that
 * each kind is remarked on once. */
#include "support/scenario.h"

#include <string.h>

static const int64_t seven = 7;

/* Unless its error is one that programs test for, a call is carried out under any handler. */
static struct window *make(enum flavour flavour, MPI_Errhandler handler)
{
    struct window *w = window_make(flavour, 32);
    MPI_Win_set_errhandler(w->win, handler);
    return w;
}

#define check_done(call) check_class(call, MPI_SUCCESS)

static void check_has_arrived(const struct window *w, size_t index)
{
    window_barrier(w);
    check_equal(own_words(w)[index], seven);
}

static void access_with_no_epoch(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_ARE_FATAL);
    int64_t got = 0;
    MPI_Request request;
    word_put(w, w->next, 0, &seven);
    check_has_arrived(w, 0);
    MPI_Rget(&got, 1, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win,
             &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_equal(got, seven);

    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    word_add(w, w->next, 1, &seven);
    MPI_Win_unlock(w->rank, w->win);
    check_has_arrived(w, 1);
    window_free(w);
}

static void flush_outside_a_lock(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    check_done(MPI_Win_flush(w->next, w->win));
    check_done(MPI_Win_flush_local(w->next, w->win));
    check_done(MPI_Win_flush_local_all(w->win));
    MPI_Win_fence(0, w->win);
    word_put(w, w->next, 0, &seven);
    check_done(MPI_Win_flush(w->next, w->win));
    check_has_arrived(w, 0);
    word_put(w, w->next, 1, &seven);
    check_done(MPI_Win_flush_all(w->win));
    check_has_arrived(w, 1);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
    check_done(MPI_Win_flush(w->next, w->win));
    check_done(MPI_Win_unlock(w->rank, w->win));
    window_free(w);
}

static void fence_inside_another_epoch(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    word_put(w, w->next, 0, &seven);
    check_done(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
    check_equal(own_words(w)[0], seven);
    check_equal(word_get(w, w->next, 0), seven);
    check_done(MPI_Win_unlock_all(w->win));
    window_barrier(w);

    MPI_Group origin = group_of_rank(w, w->previous), target = group_of_rank(w, w->next);
    MPI_Win_post(origin, 0, w->win);
    MPI_Win_start(target, 0, w->win);
    word_put(w, w->next, 1, &seven);
    check_done(MPI_Win_fence(0, w->win));
    check_equal(own_words(w)[1], seven);
    check_done(MPI_Win_complete(w->win));
    check_done(MPI_Win_wait(w->win));
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    window_free(w);
}

static void lock_after_an_unfinished_fence(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    for (size_t index = 0; index < 2; index++) {
        MPI_Win_fence(0, w->win);
        word_put(w, w->next, index, &seven);
        check_done(index ? MPI_Win_lock_all(0, w->win)
                         : MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win));
        check_has_arrived(w, index);
        check_done(index ? MPI_Win_unlock_all(w->win) : MPI_Win_unlock(w->rank, w->win));
    }
    window_free(w);
}

static void shared_lock_inside_lock_all(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, w->win);
    check_done(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win));
    word_put(w, w->next, 0, &seven);
    check_done(MPI_Win_unlock(w->next, w->win));
    check_has_arrived(w, 0);
    check_equal(word_get(w, w->next, 0), seven);
    check_done(MPI_Win_unlock_all(w->win));
    window_free(w);
}

static void lock_and_start_at_once(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_ARE_FATAL);
    MPI_Group origin = group_of_rank(w, w->previous), target = group_of_rank(w, w->next);
    for (size_t lock_first = 0; lock_first < 2; lock_first++) {
        MPI_Win_post(origin, 0, w->win);
        if (lock_first)
            MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
        MPI_Win_start(target, 0, w->win);
        word_put(w, w->next, 2 * lock_first, &seven);
        if (!lock_first)
            MPI_Win_lock(MPI_LOCK_SHARED, w->rank, 0, w->win);
        word_put(w, w->next, 2 * lock_first + 1, &seven);
        MPI_Win_complete(w->win);
        MPI_Win_wait(w->win);
        check_equal(word_get(w, w->rank, 2 * lock_first), seven);
        check_equal(word_get(w, w->rank, 2 * lock_first + 1), seven);
        MPI_Win_unlock(w->rank, w->win);
    }
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    window_free(w);
}

/* The memory is the test's own, so that it outlasts the window. */
static void free_in_an_open_epoch(enum flavour flavour)
{
    static int64_t sum;
    struct window_spec spec = {.flavour = flavour, .size = sizeof sum, .memory = &sum};
    struct window *w = window_make_with(spec);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
    word_add(w, 0, 0, &seven);
    window_free(w);
    check_equal(sum, world_rank ? 0 : world_ranks * seven);

    sum = 0;
    w = window_make_with(spec);
    MPI_Win_lock_all(0, w->win);
    word_put(w, w->next, 0, &seven);
    window_free(w);
    check_equal(sum, seven);

    sum = 0;
    w = window_make_with(spec);
    MPI_Group origin = group_of_rank(w, w->previous), target = group_of_rank(w, w->next);
    MPI_Win_post(origin, 0, w->win);
    MPI_Win_start(target, 0, w->win);
    word_put(w, w->next, 0, &seven);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    window_free(w);
    check_equal(sum, seven);
    sum = 0;
}

static void locks_despite_no_locks(enum flavour flavour)
{
    struct window_spec spec = {flavour, 8, .info = info_of("no_locks", "true", NULL)};
    struct window *w = window_make_with(spec);
    MPI_Info_free(&spec.info);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int round = 0; round < 10; round++) {
        check_done(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win));
        int64_t more = word_get(w, 0, 0) + 1;
        word_put(w, 0, 0, &more);
        MPI_Win_unlock(0, w->win);
    }
    window_barrier(w);
    check_done(MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win));
    check_equal(word_get(w, 0, 0), 10 * w->ranks);
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static void swap_of_reals(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_ARE_FATAL);
    const double wide[] = {2.5, 0, 4.5}, *own = w->base;
    const float narrow[] = {1.5F, 0};
    double old[2] = {-1, -1};
    float old_narrow = -1, own_narrow;
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Win_fence(0, w->win);
    MPI_Compare_and_swap(&wide[0], &wide[1], &old[0], MPI_DOUBLE, w->next, disp, w->win);
    MPI_Compare_and_swap(&wide[2], &wide[1], &old[1], MPI_DOUBLE, w->next, disp, w->win);
    MPI_Compare_and_swap(&narrow[0], &narrow[1], &old_narrow, MPI_FLOAT, w->next,
                         word_disp(w, w->next, 1), w->win);
    MPI_Win_fence(0, w->win);
    memcpy(&own_narrow, own + 1, sizeof own_narrow);
    check(old[0] == 0 && old[1] == 2.5 && own[0] == 2.5, "%g %g %g", old[0], old[1], own[0]);
    check(old_narrow == 0 && own_narrow == 1.5F, "%g %g", old_narrow, own_narrow);
    window_free(w);
}

static void one_element_of_a_derived_type(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    const int64_t nine = 9;
    int64_t old[2] = {-1, -1};
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Datatype twin;
    MPI_Type_dup(MPI_INT64_T, &twin);
    MPI_Win_fence(0, w->win);
    check_done(MPI_Fetch_and_op(&seven, &old[0], twin, w->next, disp, MPI_SUM, w->win));
    check_done(MPI_Compare_and_swap(&nine, &seven, &old[1], twin, w->next, disp, w->win));
    MPI_Win_fence(0, w->win);
    check_equal(old[0], 0);
    check_equal(old[1], seven);
    check_equal(own_words(w)[0], nine);
    MPI_Type_free(&twin);
    window_free(w);
}

static void copies_between_differing_types(enum flavour flavour)
{
    struct window *w = make(flavour, MPI_ERRORS_RETURN);
    const double value = 2.5;
    int64_t sum_before = -1;
    double read = 0;
    MPI_Aint first = word_disp(w, w->next, 0), second = word_disp(w, w->next, 1);
    MPI_Win_fence(0, w->win);
    check_done(
        MPI_Accumulate(&value, 8, MPI_BYTE, w->next, first, 1, MPI_DOUBLE, MPI_REPLACE, w->win));
    check_done(MPI_Get_accumulate(NULL, 0, MPI_BYTE, &read, 8, MPI_BYTE, w->next, first, 1,
                                  MPI_DOUBLE, MPI_NO_OP, w->win));
    check_done(MPI_Get_accumulate(&seven, 1, MPI_INT64_T, &sum_before, 8, MPI_BYTE, w->next, second,
                                  1, MPI_INT64_T, MPI_SUM, w->win));
    check_done(MPI_Accumulate("abc", 3, MPI_CHAR, w->next, word_disp(w, w->next, 2), 1, MPI_INT64_T,
                              MPI_REPLACE, w->win));
    MPI_Win_fence(0, w->win);
    check_bytes(w->base, &value, sizeof value);
    check_bytes(&read, &value, sizeof value);
    check_equal(sum_before, 0);
    check_equal(own_words(w)[1], seven);
    check_bytes(own_words(w) + 2, "abc\0\0\0\0", 8);
    window_free(w);
}

int main(int argc, char **argv)
{
    const unsigned across_nodes = ON_ALL & ~ON_SHARED;
    const struct scenario scenarios[] = {
        SCENARIO(access_with_no_epoch, ON_ALL),
        SCENARIO(flush_outside_a_lock, ON_ALL),
        SCENARIO(fence_inside_another_epoch, ON_ALL),
        SCENARIO(lock_after_an_unfinished_fence, ON_ALL),
        SCENARIO(shared_lock_inside_lock_all, ON_ALL),
        SCENARIO(lock_and_start_at_once, across_nodes),
        SCENARIO(free_in_an_open_epoch, ON_CREATED | ON_DYNAMIC),
        SCENARIO(locks_despite_no_locks, ON_ALL),
        SCENARIO(swap_of_reals, ON_ALL),
        SCENARIO(one_element_of_a_derived_type, ON_ALL),
        SCENARIO(copies_between_differing_types, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
