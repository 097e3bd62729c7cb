/* Accesses that nothing orders are reported, each pair once. For three ranks or more. Most of these
 * scenarios have a twin in orderly.c. A job takes one flavour, since a second would repeat the
 * sites. */
#include <stdio.h>

#include "../../library/rdmax.h"
#include "reports.h"

#define CONFLICT "conflicting accesses on "

static struct window *locked_window(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    MPI_Win_lock_all(0, w->win);
    return w;
}

static void unlock_and_report(struct window *w)
{
    MPI_Win_unlock_all(w->win);
    reports_after(w);
}

/* The range is a window's bytes, but a dynamic window's addresses. */
static const char *bytes(enum flavour flavour, const char *range)
{
    return flavour == FLAVOUR_DYNAMIC ? "both touch addresses 0x" : range;
}

static void in_a_fence_epoch(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    int got[2];
    MPI_Win_set_name(w->win, "halo");
    MPI_Win_fence(0, w->win);
    call put = PUT(0, &one, 1, 0);
    call other_put = PUT(2, &one, 1, 2);
    call written = PUT(0, &one, 2, 16);
    call read = GET(1, got, 2, 16);
    call added = ACCUMULATE(1, MPI_INT, MPI_SUM, 0, 32);
    call own_read = GET(0, got + 1, 0, 35);
    MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report("\"halo\"", bytes(flavour, "bytes 2 to 3 of rank 1"), put, other_put);
    expect_report(CONFLICT, bytes(flavour, "bytes 16 to 19 of rank 2"), written, read);
    expect_report(CONFLICT, bytes(flavour, "bytes 35 to 35 of rank 0"), added, own_read);
    expect_no_more();
}

static void once_for_many_times_and_targets(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    call first, second;
    volatile int rounds = 30; /* so that the compiler leaves one site for each call */
    int round = 0;
    do {
        MPI_Win_fence(0, w->win);
        first = PUT(0, &one, round % 3, 4 * (size_t)round);
        second = PUT(1, &one, round % 3, 4 * (size_t)round);
    } while (++round < rounds);
    MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report(CONFLICT, "different epochs", first, second);
    expect_no_more();
}

static void one_byte_of_two_vectors(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    static const char data[32];
    MPI_Datatype evens, odds;
    MPI_Type_vector(32, 1, 2, MPI_BYTE, &evens);
    MPI_Type_create_indexed_block(4, 1, (int[]){1, 21, 40, 63}, MPI_BYTE, &odds);
    MPI_Type_commit(&evens);
    MPI_Type_commit(&odds);
    MPI_Win_fence(0, w->win);
    call first = DATA_BY(0, 1, MPI_Put, data, 32, MPI_BYTE, AT(1, 0), 1, evens);
    call second = DATA_BY(2, 1, MPI_Put, data, 4, MPI_BYTE, AT(1, 0), 1, odds);
    MPI_Type_free(&evens);
    MPI_Type_free(&odds);
    MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report(CONFLICT, bytes(flavour, "bytes 40 to 40 of rank 1"), first, second);
    expect_no_more();
}

static void two_origins_of_a_post(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    MPI_Group group = w->rank == 1 ? group_without(w, 1) : group_of_rank(w, 1);
    (w->rank == 1 ? MPI_Win_post : MPI_Win_start)(group, 0, w->win);
    call first = PUT(0, &one, 1, 0);
    call second = PUT(2, &one, 1, 0);
    (w->rank == 1 ? MPI_Win_wait : MPI_Win_complete)(w->win);
    MPI_Group_free(&group);
    reports_after(w);
    expect_report(CONFLICT, "different epochs", first, second);
    expect_no_more();
}

static void under_shared_locks(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    int got;
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
    call put = PUT(0, &one, 1, 0);
    call get = GET(2, &got, 1, 0);
    MPI_Win_unlock(1, w->win);
    reports_after(w);
    expect_report(CONFLICT, "exclusive lock", put, get);
    expect_no_more();
}

static void a_barrier_with_no_flush(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    int got;
    call put = PUT(0, &one, 1, 0);
    window_barrier(w);
    call get = GET(2, &got, 1, 0);
    unlock_and_report(w);
    expect_report(CONFLICT, "MPI_Win_flush", put, get);
    expect_no_more();
}

static void a_local_flush(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    int got;
    call put = PUT(0, &one, 1, 0);
    call own_put = PUT(0, &one, 1, 8);
    MPI_Win_flush_local_all(w->win);
    call own_get = GET(0, &got, 1, 8);
    window_barrier(w);
    call get = GET(2, &got, 1, 0);
    unlock_and_report(w);
    expect_report(CONFLICT, "synchronise the two ranks", put, get);
    expect_report(CONFLICT, "a local flush does not complete", own_put, own_get);
    expect_no_more();
}

static void a_flush_of_another_target(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    call first = PUT(0, &one, 1, 0);
    MPI_Win_flush(2, w->win);
    window_barrier(w);
    call second = PUT(2, &one, 1, 0);
    unlock_and_report(w);
    expect_report(CONFLICT, "", first, second);
    expect_no_more();
}

/* The message that is received was sent too early, though a later one has arrived too. */
static void the_wrong_message(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    if (w->rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 2, 1, w->comm);
    call first = PUT(0, &one, 1, 0);
    MPI_Win_flush(1, w->win);
    if (w->rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 2, 2, w->comm);
    if (w->rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 0, 1, w->comm, MPI_STATUS_IGNORE);
    call second = PUT(2, &one, 1, 0);
    if (w->rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 0, 2, w->comm, MPI_STATUS_IGNORE);
    unlock_and_report(w);
    expect_report(CONFLICT, "", first, second);
    expect_no_more();
}

static void accumulates_that_differ(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    call sum = ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 0);
    call product = ACCUMULATE(2, MPI_INT, MPI_PROD, 1, 0);
    call whole = ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 16);
    call real = ACCUMULATE(2, MPI_FLOAT, MPI_SUM, 1, 16);
    call level = ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 32);
    call shifted = ACCUMULATE(2, MPI_INT, MPI_SUM, 1, 33);
    call own_whole = ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 48);
    call own_real = ACCUMULATE(0, MPI_FLOAT, MPI_SUM, 1, 48);
    unlock_and_report(w);
    expect_report("different basic types", "", own_whole, own_real);
    expect_report("MPI_SUM", "MPI_PROD", sum, product);
    expect_report("different basic types", "", whole, real);
    expect_report("shifted against each other", "", level, shifted);
    expect_no_more();
}

static void buffers_in_flight(enum flavour flavour)
{
    struct window *w = locked_window(flavour);
    volatile int source = 1, result = 0;
    int both, reused;
    call put = PUT(0, (int *)&source, 1, 0);
    call get = GET(0, (int *)&result, 1, 8);
    source = result = 2;
    call first = GET(2, &both, 1, 16);
    call second = FETCH(2, &both, MPI_SUM, 0, 24);
    call fetched = GET(1, &reused, 0, 32);
    call sent = PUT(1, &reused, 2, 32);
    unlock_and_report(w);
    expect_report("its origin buffer", "changed", put, put);
    expect_report("its result buffer", "changed", get, get);
    expect_report("buffers overlap in flight", "", first, second);
    expect_report("buffers overlap in flight", "", fetched, sent);
    expect_no_more();
}

static void a_store_in_a_fence_epoch(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    int got;
    MPI_Win_fence(0, w->win);
    call get = GET(0, &got, 1, 8);
    ((volatile char *)w->base)[9] = 1;
    BY(0, MPI_Win_fence, 0);
    call fence = BY(1, MPI_Win_fence, 0);
    if (w->rank > 1)
        MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report("a store before", "bytes 9 to 9 of rank 1", get, fence);
    expect_no_more();
}

/* Nobody stores to the buffer, so the report must name the put that lands there. */
static void a_buffer_in_a_window(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    static const int zero;
    MPI_Win_fence(0, w->win);
    call sent = PUT(0, (int *)w->base + 1, 1, 0);
    call wrong = PUT(1, &zero, 0, 4);
    PUT(2, &one, 0, 8);
    MPI_Win_fence(0, w->win);
    reports_after(w);
    expect_report("the origin buffer of", bytes(flavour, "bytes 4 to 7 of rank 0"), sent, wrong);
    expect_no_more();
}

__attribute__((noinline)) static call put_of_a_library(const struct window *w, size_t byte)
{
    return PUT(w->rank, &one, 1, byte);
}

/* Each race has the same call, and differs from the one before in its window or its caller. */
static void behind_a_library(enum flavour flavour)
{
    char callers[2][64];
    call put = {0};
    volatile int rounds = 3;
    int round = 0;
    do {
        struct window *w = window_make(flavour, WINDOW_BYTES);
        MPI_Win_set_name(w->win, round ? "second" : "first");
        MPI_Win_fence(0, w->win);
        if (w->rank < 2 && round < 2)
            put = put_of_a_library(w, 0), sprintf(callers[0], ", from races.c:%d (", __LINE__);
        else if (w->rank < 2)
            put = put_of_a_library(w, 8), sprintf(callers[1], ", from races.c:%d (", __LINE__);
        MPI_Win_fence(0, w->win);
        reports_after(w);
    } while (++round < rounds);
    if (world_rank == 0) {
        expect_report("\"first\"", callers[0], put, put);
        expect_report("\"second\"", callers[0], put, put);
        expect_report("\"second\"", callers[1], put, put);
    }
    expect_no_more();
}

/* A notification orders its own operation, and not the put before it. */
static void beside_a_notification(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    int got[2];
    MPIX_Win_set_num_notify(w->win, MPI_INFO_NULL, 1);
    MPI_Win_lock_all(0, w->win);
    call put = PUT(0, &one, 1, 0);
    if (w->rank == 0) {
        window_expect(w, w->peers[1].route, 1);
        MPIX_Put_notify(&one, 1, MPI_INT, AT(1, 4), 1, MPI_INT, 0, w->win);
    } else if (w->rank == 1) {
        MPIX_Win_wait_notify_value(w->win, 0, 1);
    }
    call get = GET(1, got, 1, 0);
    GET(1, got + 1, 1, 4);
    unlock_and_report(w);
    expect_report(CONFLICT, bytes(flavour, "bytes 0 to 3 of rank 1"), put, get);
    expect_no_more();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(in_a_fence_epoch, PRIVATE),
        SCENARIO(once_for_many_times_and_targets, PRIVATE),
        SCENARIO(one_byte_of_two_vectors, PRIVATE),
        SCENARIO(two_origins_of_a_post, PRIVATE),
        SCENARIO(under_shared_locks, PRIVATE),
        SCENARIO(a_barrier_with_no_flush, PRIVATE),
        SCENARIO(a_local_flush, PRIVATE),
        SCENARIO(a_flush_of_another_target, PRIVATE),
        SCENARIO(the_wrong_message, PRIVATE),
        SCENARIO(accumulates_that_differ, PRIVATE),
        SCENARIO(buffers_in_flight, PRIVATE),
        SCENARIO(a_buffer_in_a_window, PRIVATE),
        SCENARIO(behind_a_library, PRIVATE),
        SCENARIO(beside_a_notification, PRIVATE),
        SCENARIO(a_store_in_a_fence_epoch, ON_CREATED | ON_ALLOCATED),
    };
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
