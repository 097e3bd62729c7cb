/* Offers on the rdma route: a target inside MPI applies them, an origin takes them back from one
 * that is not, and exactly one of the two does. */
#include "loads.h"
#include "support/flags.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_ROUNDS = 2000 /* for something to happen that the scheduler can put off */
};

/* The target is the last rank, and so follows a leader where its host has several. */
static int target_of(const struct window *w)
{
    return w->ranks - 1;
}

static bool is_origin(const struct window *w)
{
    return w->rank == (w->ranks > 3 ? w->ranks - 2 : 0);
}

static void run_load(const struct window *w, const struct load *load, int64_t round)
{
    if (!load->locks)
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    load->run(w, target_of(w), round);
    if (!load->locks)
        MPI_Win_unlock_all(w->win);
}

static unsigned long long count_applied(const struct window *w)
{
    return window_offers(w) - window_offers_taken_back(w);
}

static void a_polling_target_applies(enum flavour flavour)
{
    for (int which = STRIDED_PUT; which <= SCATTERED_GETS; which++) {
        struct window *w = window_make(flavour, LOAD_BYTES);
        int64_t rounds = 0;
        while (is_origin(w) && rounds < MOST_ROUNDS && !count_applied(w))
            run_load(w, &loads[which], ++rounds);
        check(!is_origin(w) || count_applied(w), "%s: no offer was applied", loads[which].name);
        MPI_Allreduce(MPI_IN_PLACE, &rounds, 1, MPI_INT64_T, MPI_MAX, w->comm);
        if (w->rank == target_of(w))
            check_load(w, &loads[which], rounds);
        window_free(w);
    }
}

static void single_transfers_go_straight(enum flavour flavour)
{
    struct window *w = window_make(flavour, LOAD_BYTES);
    for (int64_t round = 1; is_origin(w) && round <= 20; round++)
        run_load(w, &loads[SMALL_PUT], round);
    window_barrier(w);
    check_ring(w, w->size, 1);
    check_equal(window_offers(w), 0);
    window_free(w);
}

/* The first may still be taken for the start of another batch. */
static void single_transfers_go_straight_after_a_batch(enum flavour flavour)
{
    struct window *w = window_make(flavour, LOAD_BYTES);
    if (is_origin(w)) {
        run_load(w, &loads[SCATTERED_PUTS], 1);
        run_load(w, &loads[SMALL_PUT], 1);
        unsigned long long offers = window_offers(w);
        check(offers, "the batch was not offered");
        for (int64_t round = 2; round <= 20; round++)
            run_load(w, &loads[SMALL_PUT], round);
        check_equal(window_offers(w), offers);
    }
    window_free(w);
}

/* A put is all the contact that the two have had, and all other ranks sleep too. The target clears
 * its memory before it calls MPI again, so an offer that it applied late would show. */
static void sleep_through(enum flavour flavour, const struct load *load, bool greeted)
{
    enum {
        ASLEEP,
        DONE
    };
    struct window *w = window_make(flavour, LOAD_BYTES);
    atomic_long *flags = flags_make(w->comm);
    if (is_origin(w))
        run_load(w, &loads[SMALL_PUT], 1);
    for (int i = 0; greeted && is_origin(w) && i < MOST_ROUNDS && !count_applied(w); i++)
        run_load(w, &loads[STRIDED_PUT], 1);
    window_barrier(w);
    memset(w->base, 0, w->size);
    window_barrier(w);
    if (is_origin(w)) {
        flag_await(&flags[ASLEEP], w->ranks - 1);
        unsigned long long applied = count_applied(w);
        run_load(w, load, 1);
        run_load(w, load, 2);
        check_equal(count_applied(w), applied);
        flags[DONE] = 1;
    } else {
        flags[ASLEEP]++;
        check(flag_await_outside_mpi(&flags[DONE], 1), "%s waited for MPI calls", load->name);
    }
    if (w->rank == target_of(w)) {
        check_load(w, load, 2);
        memset(w->base, 0, w->size);
    }
    window_barrier(w);
    linger();
    const char zeros[LOAD_BYTES] = {0};
    check_bytes(w->base, zeros, w->size);
    flags_free(flags);
    window_free(w);
}

static void sleep_through_all(enum flavour flavour, bool with_atomics)
{
    for (const struct load *load = loads; load < loads + LOAD_COUNT; load++) {
        if (with_atomics || !(load->locks || load->updates))
            sleep_through(flavour, load, true);
    }
    sleep_through(flavour, &loads[STRIDED_PUT], false);
}

static void the_target_may_sleep(enum flavour flavour)
{
    sleep_through_all(flavour, true);
}

/* For a card without atomics. */
static void the_target_may_sleep_through_transfers(enum flavour flavour)
{
    sleep_through_all(flavour, false);
}

enum {
    BURST = 40,
    SHARED_WORD = 0
};

/* Sends what has been batched so far. Under pml/ucx only one MPI_Iprobe in a hundred would. */
static void run_progress(void)
{
    MPI_Request never;
    int done;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &never);
    MPI_Test(&never, &done, MPI_STATUS_IGNORE);
    MPI_Cancel(&never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
}

/* Only in order does a replacement, and then doubling and adding in turn, give this value. */
static void accumulate_in_order(const struct window *w, int64_t round, int64_t *last_ticket)
{
    static const int64_t one = 1, two = 2;
    int target = target_of(w);
    MPI_Aint own = word_disp(w, target, 1 + (size_t)w->rank);
    int64_t tickets[BURST], result, expected = round;
    MPI_Accumulate(&round, 1, MPI_INT64_T, target, own, 1, MPI_INT64_T, MPI_REPLACE, w->win);
    for (int i = 0; i < BURST; i++) {
        MPI_Accumulate(i % 2 ? &one : &two, 1, MPI_INT64_T, target, own, 1, MPI_INT64_T,
                       i % 2 ? MPI_SUM : MPI_PROD, w->win);
        expected = i % 2 ? expected + 1 : expected * 2;
        MPI_Fetch_and_op(&one, &tickets[i], MPI_INT64_T, target, word_disp(w, target, SHARED_WORD),
                         MPI_SUM, w->win);
        /* Some rounds run out of credits: an emulated card needs its target, and can take back only
         * a batch that has not left. */
        if (i % 16 == round % 16 || round % 8 == 0)
            run_progress();
    }
    MPI_Fetch_and_op(NULL, &result, MPI_INT64_T, target, own, MPI_NO_OP, w->win);
    MPI_Win_flush(target, w->win);
    check_equal(result, expected);
    for (int i = 0; i < BURST; i++) {
        check(tickets[i] > *last_ticket, "ticket %d of round %d is out of order", i, (int)round);
        *last_ticket = tickets[i];
    }
}

/* The target leaves MPI for spans around the origins' patience, and adds to the shared word too. It
 * all goes on until each origin has had its batches carried out in both ways. */
static void accumulates_meet_across_the_two_ways(enum flavour flavour)
{
    enum {
        FINISHED
    };
    struct window *w = window_make(flavour, LOAD_BYTES);
    atomic_long *flags = flags_make(w->comm);
    int64_t added = 0, last_ticket = -1, round = 0;
    MPI_Win_lock_all(0, w->win);
    for (unsigned turn = 0; w->rank == target_of(w) && flags[FINISHED] < w->ranks - 1; turn++) {
        word_fetch(w, w->rank, SHARED_WORD, MPI_SUM, 1);
        added++;
        for (int i = 0; i < 200; i++)
            serve_others();
        usleep(40U << turn % 11);
    }
    if (w->rank != target_of(w)) {
        while (++round < MOST_ROUNDS * 100L &&
               (round <= test_rounds(200) || !count_applied(w) || !window_offers_taken_back(w))) {
            accumulate_in_order(w, round, &last_ticket);
            added += BURST;
        }
        check(count_applied(w) && window_offers_taken_back(w), "only one way was taken");
        flags[FINISHED]++;
    }
    MPI_Win_unlock_all(w->win);
    MPI_Allreduce(MPI_IN_PLACE, &added, 1, MPI_INT64_T, MPI_SUM, w->comm);
    if (w->rank == target_of(w))
        check_equal(own_words(w)[SHARED_WORD], added);
    flags_free(flags);
    window_free(w);
}

int main(int argc, char **argv)
{
    const unsigned apart = ON_ALL & ~ON_SHARED;
    const struct scenario scenarios[] = {
        SCENARIO(a_polling_target_applies, apart),
        SCENARIO(single_transfers_go_straight, apart),
        SCENARIO(single_transfers_go_straight_after_a_batch, apart),
        SCENARIO(accumulates_meet_across_the_two_ways, apart | IF_NAMED),
        SCENARIO(the_target_may_sleep, apart | IF_NAMED),
        SCENARIO(the_target_may_sleep_through_transfers, apart | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
