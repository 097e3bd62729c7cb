#include "workers.h"

#include <string.h>
#include <time.h>

enum {
    TASKS_AT_ONCE = 16, /* in an iteration, for each rank */
    STEPS_BETWEEN_CLOCKS = 2000
};

/* The target computes until the origin must be done, which begins once its thread would doze. */
static const double AWAY_SECONDS = 3e-3, QUIET_SECONDS = 0.5e-3;

static struct {
    int64_t ones[BLOCK_WORDS], results[SOURCE_WORDS];
    MPI_Request requests[MOST_GETS];
    int request_count;
    int64_t tickets, relayed; /* what the counter and the flags hold between batches */
    int64_t added;            /* by this rank, to each word of the peer's sums that it adds to */
    int added_words;
    double computed; /* seconds of processor time, in this batch */
} self;

static int64_t source_word(int rank, int index)
{
    return (int64_t)(rank + 1) << 32 | index;
}

static size_t open_data(size_t bytes)
{
    (void)bytes;
    return MEMORY_WORDS * sizeof(int64_t);
}

static void fill_data(struct trial *t)
{
    int64_t *memory = memset(t->window.memory, 0, t->window.size);
    for (int i = 0; i < SOURCE_WORDS; i++)
        memory[SOURCE + i] = source_word(t->rank, i);
    for (int i = 0; i < BLOCK_WORDS; i++)
        self.ones[i] = 1;
    self.tickets = self.relayed = self.added = 0;
}

static bool check_data(const struct trial *t)
{
    const int64_t *memory = (const int64_t *)t->window.memory;
    int64_t ours[] = {self.added, self.added_words}, theirs[2];
    MPI_Sendrecv(ours, 2, MPI_INT64_T, t->peer, 0, theirs, 2, MPI_INT64_T, t->peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    bool right = !t->faults && memory[COUNTER] == (trial_is_origin(t) ? 0 : self.tickets) &&
                 memory[FLAG] == self.relayed;
    for (int i = 0; i < BLOCK_WORDS; i++)
        right &= memory[SUMS + i] == (i < theirs[1] ? theirs[0] : 0);
    return right;
}

static void close_data(void)
{
    self.added_words = 0;
}

const struct own_data worker_data = {open_data, fill_data, check_data, close_data};

static MPI_Aint place(const struct trial *t, int rank, int offset)
{
    MPI_Aint start = t->start;
    if (rank == t->rank && t->window.flavour == FLAVOUR_DYNAMIC)
        MPI_Get_address(t->window.memory, &start);
    return start + offset * (MPI_Aint)sizeof(int64_t);
}

static void lock_all(struct trial *t)
{
    MPI_Win_lock_all(0, t->window.win);
}

static void unlock_all(struct trial *t)
{
    MPI_Win_unlock_all(t->window.win);
}

static int64_t fetch_and_op(struct trial *t, int rank, int offset, MPI_Op op)
{
    int64_t old = -1;
    MPI_Fetch_and_op(self.ones, &old, MPI_INT64_T, rank, place(t, rank, offset), op, t->window.win);
    MPI_Win_flush(rank, t->window.win);
    return old;
}

static int64_t fetch_and_add(struct trial *t, int rank, int offset)
{
    return fetch_and_op(t, rank, offset, MPI_SUM);
}

static void add(struct trial *t, const int64_t *terms, int offset, int words)
{
    MPI_Accumulate(terms, words, MPI_INT64_T, t->peer, place(t, t->peer, offset), words,
                   MPI_INT64_T, MPI_SUM, t->window.win);
    MPI_Win_flush(t->peer, t->window.win);
}

static void begin_get(struct trial *t, int64_t *result, int offset, int words)
{
    MPI_Rget(result, words, MPI_INT64_T, t->peer, place(t, t->peer, offset), words, MPI_INT64_T,
             t->window.win, &self.requests[self.request_count++]);
}

static void end_gets(struct trial *t)
{
    (void)t;
    MPI_Status statuses[MOST_GETS];
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Rget
    MPI_Waitall(self.request_count, self.requests, statuses);
    self.request_count = 0;
}

static const struct access by_mpi = {lock_all, unlock_all, fetch_and_add, add, begin_get, end_gets};

static const struct access *access_of(const struct trial *t)
{
    return trial_has(t, TRAIT_MESSAGES) ? &by_socket : &by_mpi;
}

/* In this thread's processor time, so that what another takes from its core makes it last longer.
 */
static void compute(double seconds)
{
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID), taken = 0;
    for (volatile double value = 1; taken < seconds;) {
        for (int step = 0; step < STEPS_BETWEEN_CLOCKS; step++)
            value = value * 0.5 + 1;
        taken = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    self.computed += taken;
}

/* From half the mean to one and a half. */
static double uneven(double mean, int64_t number)
{
    return mean * (0.5 + (double)(number * 37 % 101) / 100);
}

static void check_results(struct trial *t, int first, int words)
{
    t->faults += self.results[0] != source_word(t->peer, first) ||
                 self.results[words - 1] != source_word(t->peer, first + words - 1);
    self.results[0] = self.results[words - 1] = 0;
}

static void add_ones(struct trial *t, int words)
{
    access_of(t)->add(t, self.ones, SUMS, words);
    self.added++;
    self.added_words = words;
}

/* Each iteration counts what a second of computation like this would take. */
static void time_over_computation(struct trial *t, long iterations, double seconds,
                                  void (*work)(struct trial *t, long steps, double seconds))
{
    access_of(t)->open(t);
    MPI_Barrier(MPI_COMM_WORLD);
    self.computed = 0;
    double start = MPI_Wtime();
    work(t, iterations * TASKS_AT_ONCE, seconds);
    double sums[] = {MPI_Wtime() - start, self.computed};
    access_of(t)->close(t);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    t->counted = (double)iterations * sums[0] / sums[1];
}

/* Each rank draws one ticket too many. */
static void draw_tasks(struct trial *t, long steps, double seconds)
{
    const struct access *access = access_of(t);
    int64_t end = self.tickets + 2 * steps;
    for (int64_t ticket; (ticket = access->fetch_and_add(t, t->origins, COUNTER)) < end;) {
        int first = (int)(ticket % 16) * 2 * BLOCK_WORDS;
        access->begin_get(t, self.results, SOURCE + first, BLOCK_WORDS);
        access->begin_get(t, self.results + BLOCK_WORDS, SOURCE + first + BLOCK_WORDS, BLOCK_WORDS);
        access->end_gets(t);
        check_results(t, first, 2 * BLOCK_WORDS);
        compute(uneven(seconds, ticket));
        add_ones(t, BLOCK_WORDS);
    }
    self.tickets = end + 2;
}

void short_tasks(struct trial *t, long iterations)
{
    time_over_computation(t, iterations, 1e-3, draw_tasks);
}

void long_tasks(struct trial *t, long iterations)
{
    time_over_computation(t, iterations, 5e-3, draw_tasks);
}

static void look_up_and_update(struct trial *t, long steps, double seconds)
{
    for (long step = 0; step < steps; step++) {
        int entry = (int)(step * 7919 % SOURCE_WORDS);
        access_of(t)->begin_get(t, self.results, SOURCE + entry, 1);
        access_of(t)->end_gets(t);
        check_results(t, entry, 1);
        add_ones(t, 1);
        compute(uneven(seconds, step * (2 + t->rank)));
    }
}

void table_updates(struct trial *t, long iterations)
{
    time_over_computation(t, iterations, 0.2e-3, look_up_and_update);
}

static void fetch_ahead(struct trial *t, long steps, double seconds)
{
    for (long step = 0; step < steps; step++) {
        access_of(t)->begin_get(t, self.results, SOURCE, SOURCE_WORDS);
        compute(seconds);
        access_of(t)->end_gets(t);
        check_results(t, 0, SOURCE_WORDS);
    }
}

void prefetch(struct trial *t, long iterations)
{
    time_over_computation(t, iterations, 1e-3, fetch_ahead);
}

/* The target has polled until just before, so this is the first request that finds it away. */
void first_fetch_at_worker(struct trial *t, long iterations)
{
    access_of(t)->open(t);
    for (long i = 0; i < iterations; i++, self.tickets++) {
        MPI_Barrier(MPI_COMM_WORLD);
        compute(trial_is_origin(t) ? uneven(QUIET_SECONDS, i) : AWAY_SECONDS);
        if (trial_is_origin(t)) {
            t->counted -= MPI_Wtime();
            t->faults += access_of(t)->fetch_and_add(t, t->peer, COUNTER) != self.tickets;
            t->counted += MPI_Wtime();
        }
    }
    access_of(t)->close(t);
}

/* A flag goes there and back, and each rank polls its own by MPI_NO_OP. */
void relay(struct trial *t, long iterations)
{
    lock_all(t);
    for (long i = 0; i < iterations; i++) {
        self.relayed++;
        if (trial_is_origin(t))
            add(t, self.ones, FLAG, 1);
        while (fetch_and_op(t, t->rank, FLAG, MPI_NO_OP) < self.relayed)
            continue;
        if (!trial_is_origin(t))
            add(t, self.ones, FLAG, 1);
    }
    unlock_all(t);
}
