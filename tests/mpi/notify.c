/* Notified operations. Rank 0 is the origin, and the last rank the target. */
#include "support/flags.h"
#include "support/scenario.h"

#include <pthread.h>
#include <rdmax.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORDS = 40000, /* which land in place over TCP, and are split on a node */
    FORMS = 8,
    CHECKED = 0,
    OVERWRITTEN
};

static const int64_t one = 1;

static struct window *notified_window(struct window_spec spec, int counters)
{
    struct window *w = window_make_with(spec);
    MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, counters);
    MPI_Win_lock_all(0, w->win);
    return w;
}

static void close_window(struct window *w)
{
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static MPI_Count value_of(const struct window *w, int index)
{
    MPI_Count value = -1;
    MPIX_Win_get_notify_value(w->win, index, &value);
    return value;
}

static int put_word(const struct window *w, int target, int index)
{
    int code = MPIX_Put_notify(&one, 1, MPI_INT64_T, target, word_disp(w, target, 0), 1,
                               MPI_INT64_T, index, w->win);
    window_expect(w, w->peers[target].route, code == MPI_SUCCESS);
    return code;
}

static int signal_to(const struct window *w, int target, int index)
{
    return MPIX_Put_notify(NULL, 0, MPI_BYTE, target, 0, 0, MPI_BYTE, index, w->win);
}

/* Forms 0 to 3 are put, get, accumulate and get-accumulate, and the rest their request forms. The
 * form is also the counter. */
static MPI_Request issue(const struct window *w, int form, const int64_t *sent, int64_t *got,
                         int words, MPI_Datatype shape)
{
    int target = w->ranks - 1;
    MPI_Aint at = word_disp(w, target, 0);
    MPI_Datatype word = MPI_INT64_T;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win win = w->win;
    window_expect(w, w->peers[target].route, words > 0);
    if (form == 0)
        MPIX_Put_notify(sent, words, word, target, at, 1, shape, form, win);
    else if (form == 1)
        MPIX_Get_notify(got, words, word, target, at, 1, shape, form, win);
    else if (form == 2)
        MPIX_Accumulate_notify(sent, words, word, target, at, 1, shape, MPI_SUM, form, win);
    else if (form == 3)
        MPIX_Get_accumulate_notify(sent, words, word, got, words, word, target, at, 1, shape,
                                   MPI_SUM, form, win);
    else if (form == 4)
        MPIX_Rput_notify(sent, words, word, target, at, 1, shape, form, win, &request);
    else if (form == 5)
        MPIX_Rget_notify(got, words, word, target, at, 1, shape, form, win, &request);
    else if (form == 6)
        MPIX_Raccumulate_notify(sent, words, word, target, at, 1, shape, MPI_SUM, form, win,
                                &request);
    else
        MPIX_Rget_accumulate_notify(sent, words, word, got, words, word, target, at, 1, shape,
                                    MPI_SUM, form, win, &request);
    return request;
}

static int64_t old_word(long round, int i)
{
    return 1000003 * round + i;
}

/* It makes no flush until the target has seen the notification, and has spoilt its memory. */
static void as_origin(const struct window *w, atomic_long *flags, long round, int words, int stride)
{
    static int64_t sent[MOST_WORDS], got[MOST_WORDS];
    int form = (int)(round % FORMS);
    MPI_Datatype shape;
    MPI_Type_vector(words, 1, stride, MPI_INT64_T, &shape);
    MPI_Type_commit(&shape);
    for (int i = 0; i < words; i++)
        sent[i] = 7 * i + 1;
    MPI_Request request = issue(w, form, sent, got, words, shape);
    MPI_Type_free(&shape);
    flag_await(&flags[OVERWRITTEN], round + 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(w->ranks - 1, w->win);
    for (int i = 0; form % 2 && i < words && check_equal(got[i], old_word(round, i)); i++)
        continue;
}

/* The last word is looked at first, since it lands last. */
static void as_target(const struct window *w, atomic_long *flags, long round, int words, int stride)
{
    int form = (int)(round % FORMS);
    if (round % 3)
        MPIX_Win_wait_notify_value(w->win, form, round / FORMS + 1);
    while (value_of(w, form) <= round / FORMS)
        continue;
    for (int i = words - 1; i >= 0; i--) {
        int64_t *word = &own_words(w)[(size_t)i * (size_t)stride];
        if (!check_equal(*word,
                         (form % 4 ? old_word(round, i) : 0) + (form % 4 != 1) * (7 * i + 1)))
            break;
        *word = -1;
    }
    flags[OVERWRITTEN] = round + 1;
}

static void a_counter_rises_after_its_operation(enum flavour flavour)
{
    const int large = (int)test_rounds(MOST_WORDS);
    const int shapes[][2] = {{0, 1}, {1, 1}, {256, 1}, {300, 2}, {large / 8, 1}, {large, 1}};
    struct window *w =
        notified_window((struct window_spec){flavour, .size = 8 * (size_t)MOST_WORDS}, FORMS);
    atomic_long *flags = flags_make(w->comm);
    bool is_target = w->rank == w->ranks - 1;
    for (long round = 0; round < FORMS * (long)LENGTH(shapes) && w->ranks > 1; round++) {
        int words = shapes[round / FORMS][0], stride = shapes[round / FORMS][1];
        test_case("form %ld on %d words at stride %d", round % FORMS, words, stride);
        for (int i = 0; is_target && i < words; i++)
            own_words(w)[(size_t)i * (size_t)stride] = old_word(round, i);
        window_barrier(w);
        if (w->rank == 0)
            as_origin(w, flags, round, words, stride);
        else if (is_target)
            as_target(w, flags, round, words, stride);
        window_barrier(w);
    }
    for (int form = 0; form < FORMS; form++)
        check_equal(value_of(w, form), is_target && w->ranks > 1 ? LENGTH(shapes) : 0);
    flags_free(flags);
    close_window(w);
}

/* All ranks notify all, themselves too, while the counter is being reset. */
static void no_notification_is_lost(enum flavour flavour)
{
    struct window *w = notified_window((struct window_spec){flavour, .size = 8}, 1);
    long rounds = test_rounds(400);
    MPI_Count taken = 0, value;
    for (long round = 0; round < rounds; round++) {
        for (int target = 0; target < w->ranks; target++) {
            MPIX_Accumulate_notify(&one, 1, MPI_INT64_T, target, word_disp(w, target, 0), 1,
                                   MPI_INT64_T, MPI_SUM, 0, w->win);
            window_expect(w, w->peers[target].route, 1);
        }
        MPIX_Win_reset_notify_value(w->win, 0, &value);
        taken += value;
    }
    MPI_Win_flush_all(w->win);
    window_barrier(w);
    check_equal(taken + value_of(w, 0), rounds * w->ranks);
    check_equal(own_words(w)[0], rounds * w->ranks);
    close_window(w);
}

/* The origin takes the work back, and raises the counter itself. */
static void the_target_may_be_away(enum flavour flavour)
{
    struct window *w = notified_window((struct window_spec){flavour, .size = 8}, 1);
    atomic_long *flags = flags_make(w->comm);
    int target = w->ranks - 1;
    if (w->rank == 0)
        put_word(w, target, 0);
    MPI_Win_flush_all(w->win);
    window_barrier(w);
    linger();
    if (w->rank == 0) {
        flag_await(&flags[OVERWRITTEN], 1);
        for (int i = 0; i < 20; i++)
            put_word(w, target, 0);
        MPI_Win_flush(target, w->win);
        flags[CHECKED] = 1;
    } else if (w->rank == target) {
        flags[OVERWRITTEN] = 1;
        check(flag_await_outside_mpi(&flags[CHECKED], 1), "the flush waited for its target");
        check_equal(value_of(w, 0), 21);
    }
    flags_free(flags);
    close_window(w);
}

static void check_no_round_trips(enum flavour flavour,
                                 void (*exchange)(const struct window *w, atomic_long *flags))
{
    struct window *w = notified_window((struct window_spec){flavour, .size = 8}, 1);
    atomic_long *flags = flags_make(w->comm);
    word_get(w, w->next, 0);
    window_barrier(w);
    unsigned long long before = window_message_round_trips(w);
    exchange(w, flags);
    check_equal(window_message_round_trips(w), before);
    flags_free(flags);
    close_window(w);
}

static void put_and_leave(const struct window *w, atomic_long *flags)
{
    if (w->rank == 0) {
        for (int i = 0; i < 10; i++)
            put_word(w, 1, 0);
        check(flag_await_outside_mpi(&flags[CHECKED], 1), "the puts needed their origin");
    } else if (w->rank == 1) {
        MPIX_Win_wait_notify_value(w->win, 0, 10);
        flags[CHECKED] = 1;
    }
}

static void a_put_is_one_message_with_no_reply(enum flavour flavour)
{
    check_no_round_trips(flavour, put_and_leave);
}

/* Rank 1's last put tells rank 0 that all of its own are done, so the flush needs nobody. */
static void relay_and_flush(const struct window *w, atomic_long *flags)
{
    for (int trip = 1; trip <= 101; trip++) {
        if (w->rank == 0)
            put_word(w, 1, 0);
        MPIX_Win_wait_notify_value(w->win, 0, trip);
        if (w->rank == 1)
            put_word(w, 0, 0);
    }
    if (w->rank == 0) {
        MPI_Win_flush(1, w->win);
        flags[CHECKED] = 1;
    }
    check(flag_await_outside_mpi(&flags[CHECKED], 1), "the flush waited for its target");
}

static void a_relay_needs_no_replies(enum flavour flavour)
{
    check_no_round_trips(flavour, relay_and_flush);
}

static void ranks_may_differ_in_their_counters(enum flavour flavour)
{
    MPI_Info info = world_rank == world_ranks - 1 ? info_of("rdmax_max_num_notify", "1000", NULL)
                                                  : info_of("no_locks", "false", NULL);
    struct window *w = notified_window((struct window_spec){flavour, .size = 8, .info = info}, 0);
    MPI_Info_free(&info);
    if (w->ranks == world_ranks)
        check_info(w->win, "rdmax_max_num_notify", "1024");
    for (int turn = 0, most = w->ranks == world_ranks ? 1024 : 32; turn < 3; turn++) {
        int step = turn % 2 ? 0 : 1, count;
        MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, most - step * w->rank);
        check_equal(value_of(w, most - step * w->rank - 1), 0);
        window_barrier(w);
        for (int target = 0; target < w->ranks; target++) {
            MPIX_Win_get_num_notify(w->win, target, &count);
            check_equal(count, most - step * target);
            signal_to(w, target, count - 1);
        }
        MPIX_Win_wait_notify_value(w->win, most - step * w->rank - 1, w->ranks);
    }
    close_window(w);
}

static void bad_calls_change_nothing(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    MPI_Win win = w->win;
    MPI_Count value;
    MPI_Request request;
    int count = -1;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    check_class(MPIX_Win_get_notify_value(win, 0, &value), MPI_ERR_ARG);
    check_class(MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 2), MPI_SUCCESS);
    check_class(MPIX_Win_set_num_notify(win, MPI_INFO_NULL, w->rank ? 1 : 65), MPI_ERR_ARG);
    check_class(MPIX_Win_set_num_notify(win, MPI_INFO_NULL, w->rank ? 1 : -1), MPI_ERR_ARG);
    check_class(MPIX_Win_get_num_notify(win, w->ranks, &count), MPI_ERR_RANK);
    check_class(MPIX_Win_get_num_notify(win, w->next, &count), MPI_SUCCESS);
    check_equal(count, 2);
    check_class(put_word(w, w->next, 0), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, win);
    check_class(put_word(w, w->next, 0), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_Win_lock_all(0, win);
    check_class(put_word(w, w->next, 2), MPI_ERR_ARG);
    check_class(put_word(w, w->next, -1), MPI_ERR_ARG);
    check_class(signal_to(w, w->ranks, 0), MPI_ERR_RANK);
    check_class(signal_to(w, MPI_PROC_NULL, 0), MPI_SUCCESS);
    MPI_Aint at = word_disp(w, w->next, 0);
    check_class(MPIX_Put_notify(&one, 8, MPI_BYTE, w->next, at + 1, 8, MPI_BYTE, 0, win),
                MPI_ERR_RMA_RANGE);
    check_class(MPIX_Put_notify(&one, -1, MPI_BYTE, w->next, at, 8, MPI_BYTE, 0, win),
                MPI_ERR_COUNT);
    check_class(
        MPIX_Rput_notify(&one, 8, MPI_DATATYPE_NULL, w->next, at, 8, MPI_BYTE, 0, win, &request),
        MPI_ERR_TYPE);
    check(request == MPI_REQUEST_NULL, "a refused call has given a request");
    check_class(MPIX_Rput_notify(&one, 8, MPI_BYTE, w->next, at, 8, MPI_BYTE, 0, win, NULL),
                MPI_ERR_ARG);
    check_class(
        MPIX_Accumulate_notify(&one, 1, MPI_INT, w->next, at, 1, MPI_INT, MPI_OP_NULL, 0, win),
        MPI_ERR_OP);
    check_class(MPIX_Win_wait_notify_value(win, 2, 1), MPI_ERR_ARG);
    check_class(MPIX_Win_reset_notify_value(win, 0, NULL), MPI_ERR_ARG);
    MPI_Win_flush_all(win);
    window_barrier(w);
    check_equal(value_of(w, 0) + value_of(w, 1) + own_words(w)[0], 0);
    close_window(w);
}

/* For a job in which osc/sm has the higher priority, so that it serves what it can. */
static void another_components_window(enum flavour flavour)
{
    MPI_Win win;
    void *base;
    MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    check_class(MPIX_Win_set_num_notify(win, MPI_INFO_NULL, 1), MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Win_free(&win);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check_class(MPIX_Win_wait_notify_value(MPI_WIN_NULL, 0, 1), MPI_ERR_WIN);
    no_notification_is_lost(flavour);
}

struct worker {
    pthread_t thread;
    const struct window *w;
    int index;
};

static void *relay_in_a_ring(void *argument)
{
    const struct worker *self = argument;
    for (long round = 0; round < test_rounds(200); round++) {
        MPI_Count value;
        signal_to(self->w, self->w->next, self->index);
        MPIX_Win_wait_notify_value(self->w->win, self->index, round + 1);
        MPIX_Win_get_notify_value(self->w->win, self->index, &value);
        check(value > round && value <= round + self->w->ranks, "%lld in round %ld", value, round);
    }
    return NULL;
}

static void threads_have_a_counter_each(enum flavour flavour)
{
    struct worker workers[3];
    struct window *w = notified_window((struct window_spec){flavour, .size = 8, .threaded = true},
                                       LENGTH(workers));
    for (int i = 0; i < LENGTH(workers); i++) {
        workers[i] = (struct worker){.w = w, .index = i};
        pthread_create(&workers[i].thread, NULL, relay_in_a_ring, &workers[i]);
    }
    for (int i = 0; i < LENGTH(workers); i++)
        pthread_join(workers[i].thread, NULL);
    close_window(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_counter_rises_after_its_operation, ON_ALL),
        SCENARIO(no_notification_is_lost, ON_ALL),
        SCENARIO(ranks_may_differ_in_their_counters, ON_ALLOCATED | ON_DYNAMIC),
        SCENARIO(bad_calls_change_nothing, ON_CREATED | ON_DYNAMIC),
        SCENARIO(the_target_may_be_away, ON_CREATED | IF_NAMED),
        SCENARIO(a_put_is_one_message_with_no_reply, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_relay_needs_no_replies, ON_CREATED | ON_ALLOCATED | IF_NAMED),
        SCENARIO(another_components_window, ON_CREATED | IF_NAMED),
        SCENARIO(threads_have_a_counter_each, ON_CREATED | ON_ALLOCATED | IF_NAMED),
    };
    if (argc > 1 && strcmp(argv[1], "threads_have_a_counter_each") == 0)
        test_start_threaded(&argc, &argv);
    else
        test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
