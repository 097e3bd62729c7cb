/* MPI_THREAD_MULTIPLE: a window for each thread, and threads that share one. */
#include "support/flags.h"
#include "support/scenario.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    THREADS = 3,
    BLOCK = 6000
};

struct worker {
    void (*work)(const struct worker *);
    const char *name;
    int index;
    enum flavour flavour;
    struct window *w;
    MPI_Comm comm;
    pthread_t thread;
};

static const int64_t one = 1;

static void *enter(void *argument)
{
    const struct worker *me = argument;
    test_case("%s on a %s window, thread %d", me->name, flavour_names[me->flavour], me->index);
    me->work(me);
    return NULL;
}

static void run_threads(struct worker model)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = model;
        workers[i].index = i;
        if (!model.w)
            MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&workers[i].thread, NULL, enter, &workers[i]) == 0, "no thread");
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < THREADS && !model.w; i++)
        MPI_Comm_free(&workers[i].comm);
}

#define RUN_THREADS(function, window, of_flavour)                                                  \
    run_threads((struct worker){                                                                   \
        .work = (function), .name = #function, .w = (window), .flavour = (of_flavour)})

static struct window *window_for_threads(enum flavour flavour, size_t size)
{
    return window_make_with(
        (struct window_spec){.flavour = flavour, .size = size, .threaded = true});
}

static void use_own_windows(const struct worker *me)
{
    long rounds = test_rounds(40);
    for (int i = 0; i < 2; i++) {
        struct window *w = window_make_with(
            (struct window_spec){.flavour = me->flavour, .size = BLOCK, .comm = me->comm});
        for (long round = 0; round < rounds; round++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
            word_add(w, 0, 0, &one);
            MPI_Win_unlock(0, w->win);
        }
        window_barrier(w);
        check_equal(own_words(w)[0], w->rank == 0 ? rounds * w->ranks : 0);
        check_ring(w, BLOCK, 100 * (uint64_t)me->index);
        window_free(w);
    }
}

static void a_window_for_each_thread(enum flavour flavour)
{
    RUN_THREADS(use_own_windows, NULL, flavour);
}

/* Word 0 is everyone's counter, and each thread has a block of its own behind it. */
static void mix_operations(const struct worker *me)
{
    const struct window *w = me->w;
    MPI_Aint disp = window_disp(w, w->next, 8 + (size_t)me->index * BLOCK);
    char sent[BLOCK], got[BLOCK];
    int64_t last = -1;
    for (long round = 0; round < test_rounds(60); round++) {
        int count = round % 2 ? BLOCK : 16;
        MPI_Request request;
        fill_pattern(sent, (size_t)count, (uint64_t)(round * THREADS + me->index));
        MPI_Put(sent, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win);
        word_add(w, 0, 0, &one);
        if (round % 3)
            MPI_Win_flush(w->next, w->win);
        else
            MPI_Win_flush_all(w->win);
        MPI_Rget(got, count, MPI_BYTE, w->next, disp, count, MPI_BYTE, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_bytes(got, sent, (size_t)count);
        int64_t now = word_fetch(w, 0, 0, MPI_SUM, 1);
        check(now >= last + 2, "the counter went from %lld to %lld", (long long)last,
              (long long)now);
        last = now;
    }
}

static void threads_share_an_epoch(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 8 + THREADS * BLOCK);
    MPI_Win_lock_all(0, w->win);
    RUN_THREADS(mix_operations, w, flavour);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    check_equal(own_words(w)[0], w->rank == 0 ? 2 * test_rounds(60) * THREADS * w->ranks : 0);
    window_free(w);
}

static void count_at_own_targets(const struct worker *me)
{
    const struct window *w = me->w;
    for (long round = 0; round < test_rounds(30); round++) {
        for (int target = me->index; target < w->ranks; target += THREADS) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
            int64_t value = word_get(w, target, 0) + 1;
            word_put(w, target, 0, &value);
            MPI_Win_unlock(target, w->win);
        }
    }
}

static void threads_lock_different_targets(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 8);
    RUN_THREADS(count_at_own_targets, w, flavour);
    window_barrier(w);
    check_equal(own_words(w)[0], test_rounds(30) * w->ranks);
    window_free(w);
}

static void lock_and_unlock(const struct worker *me)
{
    for (long round = 0; me->index < me->w->ranks && round < test_rounds(1000000); round++) {
        check_class(MPI_Win_lock(MPI_LOCK_SHARED, me->index, MPI_MODE_NOCHECK, me->w->win),
                    MPI_SUCCESS);
        check_class(MPI_Win_unlock(me->index, me->w->win), MPI_SUCCESS);
    }
}

/* The window keeps passing between no epoch and one of locks. */
static void a_lock_begins_as_another_ends(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 8);
    if (w->rank == 0)
        RUN_THREADS(lock_and_unlock, w, flavour);
    window_free(w);
}

enum {
    HELD,
    ASKING,
    FINISHED
};

static atomic_long *steps;

/* Thread 0 asks for rank 0's lock, which is given up only after thread 1 has worked on rank 1. */
static void wait_or_work(const struct worker *me)
{
    const struct window *w = me->w;
    if (me->index == 0) {
        steps[ASKING] = 1;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        check_equal(word_get(w, 0, 0), 7);
        MPI_Win_unlock(0, w->win);
    } else if (me->index == 1) {
        flag_await(&steps[ASKING], 1);
        linger();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        check_equal(word_fetch(w, 1, 0, MPI_SUM, 1), 0);
        MPI_Win_unlock(1, w->win);
        steps[FINISHED] = 1;
    }
}

static void a_waiting_thread_holds_up_no_other(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 8);
    steps = flags_make(w->comm);
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        steps[HELD] = 1;
        flag_await(&steps[FINISHED], 1);
        own_words(w)[0] = 7;
        MPI_Win_unlock(0, w->win);
    } else if (w->rank == w->ranks - 1) {
        flag_await(&steps[HELD], 1);
        RUN_THREADS(wait_or_work, w, flavour);
    }
    flags_free(steps);
    window_free(w);
}

static void add_strided(const struct worker *me)
{
    static const int64_t ones[] = {1, 1};
    const struct window *w = me->w;
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT64_T, &ends);
    MPI_Type_commit(&ends);
    for (long round = 0; round < test_rounds(500); round++)
        MPI_Accumulate(ones, 2, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, ends, MPI_SUM,
                       w->win);
    MPI_Type_free(&ends);
}

static void a_fence_completes_every_thread(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 24);
    MPI_Win_fence(0, w->win);
    RUN_THREADS(add_strided, w, flavour);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < 3; i++)
        check_equal(own_words(w)[i], i == 1 ? 0 : THREADS * test_rounds(500));
    window_free(w);
}

static void attach_use_and_detach(const struct worker *me)
{
    const struct window *w = me->w;
    for (long round = 0; round < test_rounds(30); round++) {
        int64_t *word = test_alloc(sizeof *word), value = round + 1;
        MPI_Aint mine, theirs;
        MPI_Win_attach(w->win, word, sizeof *word);
        MPI_Get_address(word, &mine);
        MPI_Sendrecv(&mine, 1, MPI_AINT, w->previous, me->index, &theirs, 1, MPI_AINT, w->next,
                     me->index, w->comm, MPI_STATUS_IGNORE);
        MPI_Put(&value, 1, MPI_INT64_T, w->next, theirs, 1, MPI_INT64_T, w->win);
        MPI_Win_flush(w->next, w->win);
        MPI_Sendrecv(NULL, 0, MPI_BYTE, w->next, THREADS + me->index, NULL, 0, MPI_BYTE,
                     w->previous, THREADS + me->index, w->comm, MPI_STATUS_IGNORE);
        check_equal(*word, value);
        MPI_Win_detach(w->win, word);
        free(word);
    }
}

static void threads_attach_and_detach(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, 0);
    MPI_Win_lock_all(0, w->win);
    RUN_THREADS(attach_use_and_detach, w, flavour);
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

enum {
    SLOTS = 1024
};

static atomic_bool gets_are_done;

/* Each get has a buffer of its own for a while, so that a late one cannot pass for the next. */
static void get_or_keep_flushing(const struct worker *me)
{
    static volatile int64_t got[SLOTS];
    const struct window *w = me->w;
    if (me->index == 1) {
        while (!gets_are_done)
            MPI_Win_flush_local_all(w->win);
    }
    if (me->index || w->rank)
        return;
    long early = 0;
    for (long round = 0; round < test_rounds(20000); round++) {
        size_t i = (size_t)round % SLOTS;
        got[i] = 0;
        MPI_Get((int64_t *)&got[i], 1, MPI_INT64_T, 1, word_disp(w, 1, i), 1, MPI_INT64_T, w->win);
        (round % 2 ? MPI_Win_flush : MPI_Win_flush_local)(1, w->win);
        early += got[i] != (int64_t)i + 1;
    }
    gets_are_done = true;
    check_equal(early, 0);
}

static void a_flush_meets_another(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, SLOTS * sizeof(int64_t));
    for (int i = 0; i < SLOTS; i++)
        own_words(w)[i] = i + 1;
    gets_are_done = w->rank != 0;
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    RUN_THREADS(get_or_keep_flushing, w, flavour);
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static atomic_bool lock_is_asked_for;

static void lock_or_post(const struct worker *me)
{
    const struct window *w = me->w;
    if (me->index == 1) {
        lock_is_asked_for = true;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        word_put(w, 1, 0, &one);
        MPI_Win_unlock(1, w->win);
    } else if (me->index == 0) {
        MPI_Group origin = group_of_rank(w, 1);
        while (!lock_is_asked_for)
            serve_others();
        for (int i = 0; i < 5; i++)
            linger();
        MPI_Win_post(origin, 0, w->win);
        MPI_Win_wait(w->win);
        MPI_Group_free(&origin);
        check_equal(own_words(w)[0], 1);
    }
}

/* Rank 2 holds rank 1's lock, for which a thread of rank 0 waits, until rank 1 has had its post. */
static void a_post_passes_a_waiting_lock(enum flavour flavour)
{
    struct window *w = window_for_threads(flavour, sizeof(int64_t));
    atomic_long *completed = flags_make(w->comm);
    lock_is_asked_for = false;
    if (w->rank == 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        word_get(w, 1, 0);
    }
    window_barrier(w);
    if (w->rank == 0) {
        RUN_THREADS(lock_or_post, w, flavour);
    } else if (w->rank == 1) {
        MPI_Group target = group_of_rank(w, 0);
        MPI_Win_start(target, 0, w->win);
        word_put(w, 0, 0, &one);
        MPI_Win_complete(w->win);
        MPI_Group_free(&target);
        *completed = 1;
    } else if (w->rank == 2) {
        flag_await(completed, 1);
        MPI_Win_unlock(1, w->win);
    }
    flags_free(completed);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_window_for_each_thread, ON_ALL),
        SCENARIO(threads_share_an_epoch, ON_ALL),
        SCENARIO(threads_lock_different_targets, ON_ALL),
        SCENARIO(a_waiting_thread_holds_up_no_other, ON_ALL & ~ON_SHARED),
        SCENARIO(a_fence_completes_every_thread, ON_ALL),
        SCENARIO(threads_attach_and_detach, ON_DYNAMIC),
        SCENARIO(a_lock_begins_as_another_ends, ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_flush_meets_another, ON_CREATED | IF_NAMED),
        SCENARIO(a_post_passes_a_waiting_lock, ON_CREATED | ON_DYNAMIC | IF_NAMED),
    };
    test_start_threaded(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
