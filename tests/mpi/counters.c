/* The performance variables for bytes, round trips, waiting and retries. report.sh expects the
 * numbers of `a_known_load` in the summary. */
#include "support/flags.h"
#include "support/scenario.h"

#include <stdio.h>
#include <unistd.h>

static const char *const route_words[ROUTE_COUNT] = {"mapped", "single_copy", "rdma", "message"};

static MPI_T_pvar_session session;

static MPI_T_pvar_handle counter_of(struct window *w, const char *first, const char *second)
{
    char name[64];
    int index, count;
    MPI_T_pvar_handle handle;
    snprintf(name, sizeof name, "osc_rdmax_%s_%s", first, second);
    require(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index) == MPI_SUCCESS,
            "there is no counter %s", name);
    require(MPI_T_pvar_handle_alloc(session, index, BINDABLE(w->win), &handle, &count) ==
                    MPI_SUCCESS &&
                count == 1,
            "counter %s cannot be bound", name);
    return handle;
}

/* What a counter has added since it was bound. It is released. */
static unsigned long long take(MPI_T_pvar_handle handle)
{
    unsigned long long value = 0;
    check_equal(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    MPI_T_pvar_handle_free(session, &handle);
    return value;
}

static void begin(void)
{
    MPI_T_pvar_session_create(&session);
}

static void end(struct window *w)
{
    MPI_T_pvar_session_free(&session);
    window_free(w);
}

/* Rank 0 makes 5 calls that name 24 + 40 + 8 + 8 + 16 bytes. Gaps do not count. */
static void a_known_load(enum flavour flavour)
{
    struct window *w = window_make(flavour, 256);
    const int64_t values[5] = {1, 2, 3, 4, 5};
    int64_t got[5];
    MPI_T_pvar_handle bytes[ROUTE_COUNT];
    MPI_Datatype sparse;
    MPI_Type_vector(2, 1, 3, MPI_INT64_T, &sparse);
    MPI_Type_commit(&sparse);
    begin();
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        bytes[route] = counter_of(w, route_words[route], "bytes");
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        MPI_Put(values, 3, MPI_INT64_T, 1, word_disp(w, 1, 0), 3, MPI_INT64_T, w->win);
        MPI_Get(got, 5, MPI_INT64_T, 1, word_disp(w, 1, 4), 5, MPI_INT64_T, w->win);
        word_add(w, 1, 10, values);
        word_swap_if(w, 1, 11, 0, 1);
        MPI_Accumulate(values, 2, MPI_INT64_T, 1, word_disp(w, 1, 12), 1, sparse, MPI_SUM, w->win);
        MPI_Win_unlock(1, w->win);
    }
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        check_equal(take(bytes[route]), w->rank == 0 && route == w->peers[1].route ? 96 : 0);
    MPI_Type_free(&sparse);
    end(w);
}

enum {
    FLUSHES = 7
};

enum {
    ASKED,
    POLLED
};

/* An origin uses no inbox whose owner has let a batch lie and has not polled since. So the target
 * polls before each round. */
static void poll_when_asked(atomic_long *flags)
{
    for (int i = 1; i <= FLUSHES; i++) {
        flag_await(&flags[ASKED], i);
        for (int pass = 0; pass < 1000; pass++)
            serve_others();
        flags[POLLED] = i;
    }
}

/* An origin that loses its core between two puts may leave them in the inbox as two batches. */
static void round_trips(enum flavour flavour)
{
    const int64_t value = 1;
    struct window *w = window_make(flavour, 256);
    atomic_long *flags = flags_make(w->comm);
    begin();
    if (w->rank == 0) {
        enum route route = w->peers[1].route;
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        word_get(w, 1, 0);
        MPI_T_pvar_handle trips = counter_of(w, route_words[route], "round_trips");
        for (int i = 1; i <= FLUSHES; i++) {
            flags[ASKED] = i;
            flag_await(&flags[POLLED], i);
            for (size_t word = 0; word < (route == ROUTE_SINGLE_COPY ? 1 : 2); word++)
                word_put(w, 1, word, &value);
            MPI_Win_flush(1, w->win);
            MPI_Win_flush(1, w->win);
        }
        check_equal(take(trips), FLUSHES);
        MPI_Win_unlock(1, w->win);
    } else if (w->rank == 1) {
        poll_when_asked(flags);
    }
    flags_free(flags);
    end(w);
}

enum {
    MANY = 1000
};

/* The first use of each of many regions, from the highest down, which is the order in which mmap
 * hands out memory. For the message route. */
static void look_ups_are_shared(enum flavour flavour)
{
    static int64_t words[2 * MANY], got[MANY];
    struct window *w = window_make(flavour, 0);
    MPI_Aint start;
    for (int i = 0; i < 2 * MANY; i += 2) {
        words[i] = i;
        MPI_Win_attach(w->win, &words[i], sizeof *words);
    }
    MPI_Get_address(words, &start);
    MPI_Bcast(&start, 1, MPI_AINT, 1, w->comm);
    begin();
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        MPI_T_pvar_handle trips = counter_of(w, "message", "round_trips");
        for (MPI_Aint i = MANY - 1; i >= 0; i--)
            MPI_Get(&got[i], 1, MPI_INT64_T, 1, start + 16 * i, 1, MPI_INT64_T, w->win);
        MPI_Win_unlock(1, w->win);
        unsigned long long counted = take(trips);
        check(counted <= MANY / 10, "%d gets took %llu round trips", MANY, counted);
        for (int i = 0; i < MANY && check_equal(got[i], 2 * i); i++)
            continue;
    }
    end(w);
}

/* For the rdma route. The target is in MPI, but may lose its core and have an offer taken back. */
static void requests_share_offers(enum flavour flavour)
{
    static MPI_Request requests[MANY];
    static int64_t got[MANY];
    const int64_t one = 1;
    struct window *w = window_make(flavour, 8);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; w->rank == 0 && round < 3; round++) {
        for (int i = 0; i < MANY; i++)
            MPI_Rget_accumulate(&one, 1, MPI_INT64_T, &got[i], 1, MPI_INT64_T, 1,
                                word_disp(w, 1, 0), 1, MPI_INT64_T, MPI_SUM, w->win, &requests[i]);
        MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < MANY && check_equal(got[i], round * MANY + i); i++)
            continue;
    }
    MPI_Win_unlock_all(w->win);
    check(window_offers(w) <= 3 * MANY / 10, "%d requests made %llu offers", 3 * MANY,
          window_offers(w));
    window_free(w);
}

/* For the message route. */
static void round_trips_of_a_lock(enum flavour flavour)
{
    static const struct {
        const char *lazy;
        int assertion, trips;
    } cases[] = {{"false", 0, 2}, {"false", MPI_MODE_NOCHECK, 1}, {"true", 0, 1}};
    const int64_t value = 1;
    struct window *w = window_make(flavour, 8);
    begin();
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_Info info = info_of("rdmax_lazy_locks", cases[i].lazy, NULL);
        MPI_Win_set_info(w->win, info);
        MPI_Info_free(&info);
        MPI_T_pvar_handle trips = counter_of(w, "message", "round_trips");
        if (w->rank == 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, cases[i].assertion, w->win);
            word_put(w, 1, 0, &value);
            MPI_Win_unlock(1, w->win);
        }
        check_equal(take(trips), w->rank == 0 ? cases[i].trips : 0);
    }
    end(w);
}

/* Rank 0 waits in a fence at least until the others have seen it enter. */
static void waiting(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    begin();
    check_equal(take(counter_of(w, "wait", "nanoseconds")), 0);
    MPI_T_pvar_handle waited = counter_of(w, "wait", "nanoseconds");
    double start = MPI_Wtime();
    unsigned long long nanoseconds = 0;
    /* Rank 0 may lose its core until the others have arrived, so they repeat until it has waited.
     */
    for (long round = 1; !flags[1]; round++) {
        if (w->rank == 0) {
            flags[0] = round;
        } else {
            flag_await(&flags[0], round);
            linger();
        }
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
        MPI_T_pvar_read(session, waited, &nanoseconds);
        if (w->rank == 0 && (nanoseconds || round == 100))
            flags[1] = 1;
        MPI_Barrier(w->comm);
    }
    double all = MPI_Wtime() - start;
    nanoseconds = take(waited);
    check(w->rank != 0 || nanoseconds > 0, "no waiting was counted");
    check((double)nanoseconds <= all * 1.01e9, "%llu ns of waiting in %g s", nanoseconds, all);
    flags_free(flags);
    end(w);
}

/* For a BTL that is often out of resources. */
static void retries(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    const int64_t value = 1;
    begin();
    MPI_Win_lock_all(0, w->win);
    MPI_T_pvar_handle puts = counter_of(w, "put", "retry_count"),
                      gets = counter_of(w, "get", "retry_count");
    for (int i = 0; w->rank == 0 && i < 1000; i++)
        word_put(w, 1, 0, &value);
    MPI_Win_flush_all(w->win);
    check_equal(take(puts) > 0, w->rank == 0);
    check_equal(take(gets), 0);

    puts = counter_of(w, "put", "retry_count");
    gets = counter_of(w, "get", "retry_count");
    for (int i = 0; w->rank == 0 && i < 1000; i++)
        word_get(w, 1, 0);
    check_equal(take(puts), 0);
    check_equal(take(gets) > 0, w->rank == 0);
    MPI_Win_unlock_all(w->win);
    end(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_known_load, ON_CREATED | ON_ALLOCATED | ON_DYNAMIC),
        SCENARIO(round_trips, ON_CREATED | ON_DYNAMIC),
        SCENARIO(waiting, ON_ALLOCATED),
        SCENARIO(look_ups_are_shared, ON_DYNAMIC | IF_NAMED),
        SCENARIO(requests_share_offers, ON_CREATED | IF_NAMED),
        SCENARIO(round_trips_of_a_lock, ON_ALLOCATED | IF_NAMED),
        SCENARIO(retries, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
