/* The life of one cell: a fresh window, time-boxed batches, and the check. */
#include "bench.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* One lucky batch must not make the next one run for seconds. */
    MOST_GROWTH = 10,
    /* A slow cell stops at this many batches once it has used its time several times over. */
    FEWEST_BATCHES = 3,
    OVERTIME = 4,
};

static bool everyone(bool mine)
{
    int all = mine;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all != 0;
}

/* A rank may load and store its own window only while it holds the lock. */
static void lock_own(const struct trial *trial)
{
    if (trial->window.flavour != FLAVOUR_NONE)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, trial->rank, 0, trial->window.win);
}

static void unlock_own(const struct trial *trial)
{
    if (trial->window.flavour != FLAVOUR_NONE)
        MPI_Win_unlock(trial->rank, trial->window.win);
}

static void release_memory(struct trial *trial)
{
    window_release_memory(&trial->window);
    if (trial->operation->data) {
        trial->operation->data->close();
        return;
    }
    free(trial->buffer - trial->buffer_offset);
    layout_free(&trial->layout);
}

static bool create_window(struct trial *trial)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int status = window_create(&trial->window);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    return everyone(status == MPI_SUCCESS);
}

/* Returns the bytes of one origin's part of the window, or 0 if all origins share it. */
static size_t take_buffer(struct trial *trial, size_t bytes)
{
    if (trial->operation->data) {
        trial->window.size = trial->operation->data->open(bytes);
        trial->window.by_malloc = true;
        return 0;
    }
    layout_build(&trial->layout, trial->operation->shape, bytes);
    size_t span = trial->layout.span;
    size_t slice = trial_has(trial, TRAIT_SLICES) ? span * (size_t)trial->threads : 0;
    trial->buffer_size = span;
    trial->buffer = (char *)memory_allocate(span + trial->buffer_offset) + trial->buffer_offset;
    trial->window.size = slice > 0 ? slice * (size_t)trial->origins : span;
    return slice;
}

static void fill(struct trial *trial)
{
    lock_own(trial);
    (trial->operation->data ? trial->operation->data->fill : data_fill)(trial);
    unlock_own(trial);
    MPI_Barrier(MPI_COMM_WORLD);
}

bool trial_open(struct trial *trial, enum flavour flavour, size_t bytes)
{
    size_t slice = take_buffer(trial, bytes);
    trial->window.flavour = flavour;
    window_take_memory(&trial->window);
    if (!create_window(trial)) {
        release_memory(trial);
        return false;
    }
    if (trial_has(trial, TRAIT_LAZY))
        window_allow_lazy_locks(&trial->window);
    trial->peer = trial_is_origin(trial) ? trial->origins : 0;
    trial->start = window_start(&trial->window, trial->peer) + (MPI_Aint)slice * trial->rank;
    fill(trial);
    return true;
}

struct worker {
    pthread_t thread;
    struct trial trial;
    long iterations;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->trial.operation->loop(&worker->trial, worker->iterations);
    return NULL;
}

static void loop_in_threads(struct trial *trial, long iterations)
{
    struct worker *workers = memory_allocate((size_t)trial->threads * sizeof(*workers));
    for (int i = 0; i < trial->threads; i++) {
        workers[i] = (struct worker){.trial = *trial, .iterations = iterations};
        workers[i].trial.start += (MPI_Aint)trial->layout.span * i;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            fprintf(stderr, "rmabench: cannot start thread %d\n", i);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    for (int i = 0; i < trial->threads; i++)
        pthread_join(workers[i].thread, NULL);
    free(workers);
}

/* Returns the slowest rank's seconds. A passive target spends the batch in the reduction. */
static double run_batch(struct trial *trial, long iterations)
{
    double seconds = -MPI_Wtime();
    trial->counted = 0;
    if (trial_is_origin(trial) && trial->threads > 1)
        loop_in_threads(trial, iterations);
    else if (trial_is_origin(trial) || trial_has(trial, TRAIT_ACTIVE))
        trial->operation->loop(trial, iterations);
    /* Origins that share a core run one after another, which no one's own clock would show. */
    if (trial->origins > 1)
        MPI_Barrier(MPI_COMM_WORLD);
    seconds += MPI_Wtime();
    trial->iterations += iterations;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static long next_iterations(long iterations, double seconds, const struct plan *plan)
{
    if (seconds * MOST_GROWTH < plan->batch_seconds)
        return iterations * MOST_GROWTH;
    return (long)((double)iterations * plan->batch_seconds / seconds) + 1;
}

/* Every rank sees the same times, so all take the same decisions with no further message. */
static int collect_samples(struct trial *trial, const struct plan *plan, double *samples)
{
    double budget = plan->batch_seconds * plan->batches * OVERTIME;
    long iterations = 1;
    int count = 0;
    run_batch(trial, 1); /* connections and first touches */
    while (count < plan->batches && (count < FEWEST_BATCHES || budget > 0)) {
        double seconds = run_batch(trial, iterations);
        double counted = trial_has(trial, TRAIT_OWN_CLOCK) ? trial->counted : seconds;
        if (seconds >= plan->batch_seconds / 2)
            samples[count++] = counted / (double)iterations;
        budget -= seconds;
        iterations = next_iterations(iterations, seconds, plan);
    }
    return count;
}

static int compare_doubles(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static struct timing summarise(const struct trial *trial, double *samples, int count)
{
    double calls = (double)trial->origins * trial->threads;
    if (trial_has(trial, TRAIT_PER_PIECE))
        calls *= trial->layout.piece_count;
    qsort(samples, (size_t)count, sizeof(*samples), compare_doubles);
    return (struct timing){
        .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2 / calls,
        .fastest = samples[0] / calls,
        .slowest = samples[count - 1] / calls,
    };
}

static void begin_epoch(const struct trial *trial)
{
    if (trial_has(trial, TRAIT_LOCK_ALL) && trial_is_origin(trial))
        MPI_Win_lock_all(0, trial->window.win);
    if (trial_has(trial, TRAIT_FENCE))
        MPI_Win_fence(MPI_MODE_NOPRECEDE, trial->window.win);
}

static void end_epoch(const struct trial *trial)
{
    if (trial_has(trial, TRAIT_FENCE))
        MPI_Win_fence(MPI_MODE_NOSUCCEED, trial->window.win);
    if (trial_has(trial, TRAIT_LOCK_ALL) && trial_is_origin(trial))
        MPI_Win_unlock_all(trial->window.win);
}

struct timing trial_time(struct trial *trial, const struct plan *plan)
{
    double *samples = memory_allocate((size_t)plan->batches * sizeof(*samples));
    begin_epoch(trial);
    int count = collect_samples(trial, plan, samples);
    end_epoch(trial);
    struct timing timing = summarise(trial, samples, count);
    free(samples);
    return timing;
}

bool trial_verify(struct trial *trial)
{
    const struct own_data *data = trial->operation->data;
    MPI_Barrier(MPI_COMM_WORLD);
    if (data) {
        fill(trial);
        begin_epoch(trial);
        run_batch(trial, 1);
        end_epoch(trial);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    lock_own(trial);
    bool right = (data ? data->check : data_check)(trial);
    unlock_own(trial);
    return everyone(right);
}

void trial_close(struct trial *trial)
{
    window_free(&trial->window);
    release_memory(trial);
}
