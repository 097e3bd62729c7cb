/* Correct programs get no report, however they order their accesses. For three ranks or more. */
#include <stdlib.h>

#include "../support/flags.h"
#include "reports.h"

static void expect_silence(struct window *w)
{
    reports_after(w);
    expect_no_more();
    check(!has_forgotten, "accesses were forgotten");
}

/* Each of these passes order from rank 0 to rank 2, through the window's last words if need be. */
typedef void sign(const struct window *w);

enum {
    FLAG = WINDOW_BYTES / sizeof(int64_t) - 1
};

static void barrier(const struct window *w)
{
    window_barrier(w);
}

static void broadcast(const struct window *w)
{
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, w->comm);
}

static void reduction_that_does_not_block(const struct window *w)
{
    MPI_Request request;
    int sum;
    MPI_Ireduce(&one, &sum, 1, MPI_INT, MPI_SUM, 2, w->comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void new_communicator(const struct window *w)
{
    MPI_Comm comm;
    MPI_Comm_split(w->comm, w->rank % 2, -w->rank, &comm);
    MPI_Comm_free(&comm);
}

static void send_from(const struct window *w, int from, int to)
{
    if (w->rank == from)
        MPI_Send(NULL, 0, MPI_INT, to, 7, w->comm);
}

static void relay(const struct window *w)
{
    if (w->rank == 1 || w->rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, w->rank - 1, MPI_ANY_TAG, w->comm, MPI_STATUS_IGNORE);
    send_from(w, 0, 1);
    send_from(w, 1, 2);
}

static void wildcard_request(const struct window *w)
{
    MPI_Request request;
    send_from(w, 0, 2);
    if (w->rank != 2)
        return;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, w->comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void matched_probe(const struct window *w)
{
    MPI_Message message;
    send_from(w, 0, 2);
    if (w->rank != 2)
        return;
    MPI_Mprobe(0, 7, w->comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void persistent_requests(const struct window *w)
{
    MPI_Request request;
    if (w->rank == 0)
        MPI_Send_init(NULL, 0, MPI_INT, 2, 7, w->comm, &request);
    else
        MPI_Recv_init(NULL, 0, MPI_INT, w->rank == 2 ? 0 : MPI_PROC_NULL, 7, w->comm, &request);
    MPI_Start(&request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* Order flows against the message. */
static void synchronous_send(const struct window *w)
{
    if (w->rank == 2)
        MPI_Ssend(NULL, 0, MPI_INT, 0, 7, w->comm);
    if (w->rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 2, 7, w->comm, MPI_STATUS_IGNORE);
}

static void flag_at_a_third_rank(const struct window *w)
{
    if (w->rank == 0)
        word_fetch(w, 1, FLAG, MPI_REPLACE, 1);
    while (w->rank == 2 && !word_fetch(w, 1, FLAG, MPI_NO_OP, 0))
        serve_others();
}

static void flag_that_is_loaded(const struct window *w)
{
    if (w->rank == 0)
        word_fetch(w, 2, FLAG, MPI_REPLACE, 1);
    while (w->rank == 2 && !((volatile int64_t *)w->base)[FLAG]) {
        serve_others();
        MPI_Win_sync(w->win);
    }
}

static void fence_of_another_window(const struct window *w)
{
    (void)w;
    struct window *other = window_make(FLAVOUR_CREATE, 8);
    MPI_Win_fence(0, other->win);
    window_free(other);
}

/* Each has a communicator of its own, so that no wildcard makes the others easy. */
static void every_sign(enum flavour flavour)
{
    sign *const signs[] = {barrier,
                           broadcast,
                           reduction_that_does_not_block,
                           new_communicator,
                           relay,
                           wildcard_request,
                           matched_probe,
                           persistent_requests,
                           synchronous_send,
                           flag_at_a_third_rank,
                           flag_that_is_loaded,
                           fence_of_another_window};
    for (int i = 0; i < LENGTH(signs); i++) {
        test_case("sign %d", i);
        struct window *w = window_make(flavour, WINDOW_BYTES);
        int got = 0;
        MPI_Win_lock_all(0, w->win);
        PUT(0, &one, 1, 0);
        MPI_Win_flush(1, w->win);
        signs[i](w);
        GET(2, &got, 1, 0);
        MPI_Win_unlock_all(w->win);
        check_equal(got, w->rank == 2);
        expect_silence(w);
    }
}

static void exclusive_locks(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    for (int round = 0; round < 20; round++) {
        MPI_Win_lock(round % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        int64_t value = word_get(w, 1, 0) + 1;
        if (round % 2 == 0)
            word_put(w, 1, 0, &value);
        MPI_Win_unlock(1, w->win);
    }
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    check_equal(word_get(w, 1, 0), 10 * w->ranks);
    MPI_Win_unlock_all(w->win);
    expect_silence(w);
}

static void interleaved_vectors(enum flavour flavour)
{
    struct window *w = window_make(flavour, 32 * (size_t)world_ranks);
    char data[32], *own = w->base;
    MPI_Datatype column;
    fill_pattern(data, sizeof data, 1);
    MPI_Type_vector(32, 1, w->ranks, MPI_BYTE, &column);
    MPI_Type_commit(&column);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    MPI_Put(data, 32, MPI_BYTE, AT(1, (size_t)w->rank), 1, column, w->win);
    MPI_Type_free(&column);
    MPI_Win_fence(MPI_MODE_NOSUCCEED | MPI_MODE_NOSTORE | MPI_MODE_NOPUT, w->win);
    for (int i = 0; w->rank == 1 && i < 32 * w->ranks; i++)
        check_equal(own[i], data[i / w->ranks]);
    expect_silence(w);
}

/* One origin may change its operation or replace bytes, and anyone may read beside one. */
static void accumulates_that_agree(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    int got[2];
    MPI_Win_lock_all(0, w->win);
    ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 0);
    ACCUMULATE(2, MPI_INT, MPI_SUM, 1, 0);
    FETCH(1, got, MPI_NO_OP, 1, 0);
    ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 8);
    FETCH(0, got + 1, MPI_PROD, 1, 8);
    ACCUMULATE(0, MPI_BYTE, MPI_REPLACE, 1, 9);
    MPI_Win_unlock_all(w->win);
    expect_silence(w);
}

static void buffers_that_are_free_again(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    MPI_Aint own = window_disp(w, w->next, 4 * (size_t)w->rank);
    MPI_Request request;
    int value = 5;
    MPI_Win_lock_all(0, w->win);
    MPI_Rput(&value, 1, MPI_INT, w->next, own, 1, MPI_INT, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    value = 6;
    MPI_Accumulate(&value, 1, MPI_INT, AT(0, 128), 1, MPI_INT, MPI_SUM, w->win);
    MPI_Accumulate(&value, 1, MPI_INT, AT(1, 128), 1, MPI_INT, MPI_SUM, w->win);
    MPI_Win_flush_local_all(w->win);
    value = 7;
    MPI_Win_flush(w->next, w->win);
    MPI_Rget(&value, 1, MPI_INT, w->next, own, 1, MPI_INT, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_equal(value, 5);
    MPI_Put(&value, 1, MPI_INT, w->next, own, 1, MPI_INT, w->win);
    MPI_Win_unlock_all(w->win);
    expect_silence(w);
}

static void posts_in_turn(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    for (int origin = 0; origin <= 2; origin += 2) {
        MPI_Group group = group_of_rank(w, w->rank == 1 ? origin : 1);
        if (w->rank == 1)
            MPI_Win_post(group, 0, w->win);
        BY(origin, MPI_Win_start, group, 0);
        PUT(origin, &one, 1, 0);
        if (w->rank == origin || w->rank == 1)
            (w->rank == 1 ? MPI_Win_wait : MPI_Win_complete)(w->win);
        MPI_Group_free(&group);
    }
    expect_silence(w);
}

static void rings_of_fences(enum flavour flavour)
{
    struct window *w = window_make(flavour, 40 * KIB);
    for (uint64_t seed = 0; seed < 3; seed++)
        check_ring(w, w->size, seed);
    expect_silence(w);
}

/* What a correct program cannot tell: until a flush, nothing has happened. */
static void delayed(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    atomic_long *flags = flags_make(w->comm);
    volatile int got = 0, *own = w->base;
    own[1] = 9;
    window_barrier(w);
    MPI_Win_lock_all(0, w->win);
    PUT(0, &one, 1, 0);
    GET(0, (int *)&got, 1, 4);
    linger();
    check_equal(got | own[0], 0);
    flags[0]++;
    flag_await(flags, w->ranks);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    check_equal(got, w->rank == 0 ? 9 : 0);
    check_equal(own[0], w->rank == 1);
    flags_free(flags);
    expect_silence(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(every_sign, PRIVATE),
        SCENARIO(exclusive_locks, PRIVATE),
        SCENARIO(interleaved_vectors, PRIVATE),
        SCENARIO(accumulates_that_agree, PRIVATE),
        SCENARIO(buffers_that_are_free_again, PRIVATE),
        SCENARIO(posts_in_turn, PRIVATE),
        SCENARIO(rings_of_fences, ON_ALL),
        SCENARIO(delayed, PRIVATE | IF_NAMED),
    };
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
