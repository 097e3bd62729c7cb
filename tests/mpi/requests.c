/* The four request forms: a wait alone, with no flush, completes them at the origin. */
#include "support/scenario.h"

#include <stdlib.h>

static void complete(MPI_Request *request, bool by_testing)
{
    for (int done = 0; by_testing && !done;)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    check(*request == MPI_REQUEST_NULL, "the request is still there");
}

static void set_words(int64_t *words, int count, int64_t factor)
{
    for (int i = 0; i < count; i++)
        words[i] = factor * (i + 1);
}

/* Words that the type covers hold a multiple of their number; the others hold another. */
static void check_words(const int64_t *words, int count, int stride, int64_t covered, int64_t gaps)
{
    for (int i = 0; i < count; i++)
        if (!check_equal(words[i], (i % stride == 0 ? covered : gaps) * (i + 1)))
            return;
}

static void four_forms(const struct window *w, int blocks, int stride, bool by_testing)
{
    int n = blocks * stride, to = w->next;
    int64_t *source = test_alloc((size_t)n * 8), *got = test_alloc((size_t)n * 8);
    MPI_Aint disp = word_disp(w, to, 0);
    MPI_Datatype type;
    MPI_Request request;
    test_case("requests for %d words with stride %d", blocks, stride);
    MPI_Type_vector(blocks, 1, stride, MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    set_words(own_words(w), n, 2);
    window_barrier(w);
    MPI_Win_lock(MPI_LOCK_SHARED, to, 0, w->win);

    MPI_Rget(got, 1, type, to, disp, 1, type, w->win, &request);
    complete(&request, by_testing);
    check_words(got, n, stride, 2, 0);

    set_words(source, n, 10);
    MPI_Rput(source, 1, type, to, disp, 1, type, w->win, &request);
    complete(&request, by_testing);
    set_words(source, n, 100);
    MPI_Win_flush(to, w->win);

    MPI_Raccumulate(source, 1, type, to, disp, 1, type, MPI_SUM, w->win, &request);
    complete(&request, by_testing);
    set_words(source, n, 1000);

    MPI_Rget_accumulate(source, 1, type, got, 1, type, to, disp, 1, type, MPI_SUM, w->win,
                        &request);
    MPI_Type_free(&type);
    complete(&request, by_testing);
    set_words(source, n, -1);
    check_words(got, n, stride, 110, 0);

    MPI_Win_unlock(to, w->win);
    window_barrier(w);
    check_words(own_words(w), n, stride, 1110, 2);
    free(source);
    free(got);
}

static void complete_without_a_flush(enum flavour flavour)
{
    int large = (int)test_rounds(150000), strided = (int)test_rounds(6000);
    struct window *w = window_make(flavour, (size_t)(large + 300) * sizeof(int64_t));
    four_forms(w, 1, 1, false);
    four_forms(w, 1, 1, true);
    four_forms(w, 9, 3, true);
    four_forms(w, strided, 3, false);
    four_forms(w, large, 1, true);
    window_free(w);
}

static void many_at_once(enum flavour flavour)
{
    int count = (int)test_rounds(1500);
    struct window *w = window_make(flavour, (size_t)count * sizeof(int64_t));
    MPI_Request *requests = test_alloc((size_t)count * sizeof(MPI_Request));
    int64_t *got = test_alloc(w->size);
    set_words(own_words(w), count, w->rank + 1);
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < count; i++)
        MPI_Rget(&got[i], 1, MPI_INT64_T, i % w->ranks, word_disp(w, i % w->ranks, (size_t)i), 1,
                 MPI_INT64_T, w->win, &requests[i]);
    for (int i = count - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        check_equal(got[i], (i % w->ranks + 1) * (i + 1));
    }
    MPI_Win_unlock_all(w->win);
    free(requests);
    free(got);
    window_free(w);
}

static void done_once_flushed_or_unlocked(enum flavour flavour)
{
    struct window *w = window_make(flavour, 2 * sizeof(int64_t));
    int64_t value = 5, got = 0;
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Request request;
    int done;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Rput(&value, 1, MPI_INT64_T, w->next, disp, 1, MPI_INT64_T, w->win, &request);
    MPI_Win_flush(w->next, w->win);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    check(done, "a flushed put's request is pending");
    MPI_Rget(&got, 1, MPI_INT64_T, w->next, disp, 1, MPI_INT64_T, w->win, &request);
    MPI_Win_unlock(w->next, w->win);
    check_equal(got, 5);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    check(done, "a get's request is pending after its epoch");
    window_free(w);
}

static void among_other_requests(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    int64_t got = 0, untouched = -1;
    int received = -1, to = w->next;
    MPI_Aint disp = word_disp(w, to, 0);
    MPI_Request requests[6];
    own_words(w)[0] = 70 + w->rank;
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    MPI_Irecv(&received, 1, MPI_INT, w->previous, 0, w->comm, &requests[0]);
    MPI_Rget_accumulate(NULL, 0, MPI_INT64_T, &got, 1, MPI_INT64_T, to, disp, 1, MPI_INT64_T,
                        MPI_NO_OP, w->win, &requests[1]);
    MPI_Rget(&untouched, 0, MPI_INT64_T, to, disp, 0, MPI_INT64_T, w->win, &requests[2]);
    MPI_Rput(&untouched, 0, MPI_INT64_T, to, disp, 0, MPI_INT64_T, w->win, &requests[3]);
    MPI_Rget(&untouched, 1, MPI_INT64_T, MPI_PROC_NULL, 0, 1, MPI_INT64_T, w->win, &requests[4]);
    MPI_Isend(&w->rank, 1, MPI_INT, to, 0, w->comm, &requests[5]);
    check_class(MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    check_equal(got, 70 + to);
    check_equal(untouched, -1);
    check_equal(received, w->previous);
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(complete_without_a_flush, ON_ALL),
        SCENARIO(many_at_once, ON_ALL),
        SCENARIO(done_once_flushed_or_unlocked, ON_ALL),
        SCENARIO(among_other_requests, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
