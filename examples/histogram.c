/*
 * A distributed histogram. The bins are spread over the ranks. Each rank claims chunks of samples
 * from a shared counter and adds every sample to its bin, wherever that lives, with no matching
 * call by the owner. It is plain MPI: only the report at the end knows of rdmax.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    SAMPLES = 1000000,
    CHUNK = 5000,
    BINS_PER_RANK = 256,
    TEXT_SIZE = 64
};

/* Each rank's window holds its bins and then a counter, of which only rank 0's is used. */
enum {
    NEXT_CHUNK = BINS_PER_RANK,
    WINDOW_WORDS
};

/* Two scrambled draws averaged, which heaps the samples on the middle bins. */
static int bin_of(int64_t sample, int bins)
{
    uint64_t bits = (uint64_t)sample * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93U;
    return (int)(((bits >> 40) % bins + (bits >> 16 & 0xffffff) % bins) / 2);
}

static int64_t claim_chunk(MPI_Win window)
{
    const int64_t step = CHUNK;
    int64_t first;
    MPI_Fetch_and_op(&step, &first, MPI_INT64_T, 0, NEXT_CHUNK, MPI_SUM, window);
    MPI_Win_flush(0, window);
    return first;
}

static void count_samples(MPI_Win window, int bins)
{
    static const int64_t one = 1;
    MPI_Win_lock_all(0, window);
    for (int64_t first = claim_chunk(window); first < SAMPLES; first = claim_chunk(window)) {
        for (int64_t sample = first; sample < first + CHUNK && sample < SAMPLES; sample++) {
            int bin = bin_of(sample, bins);
            MPI_Accumulate(&one, 1, MPI_INT64_T, bin / BINS_PER_RANK, bin % BINS_PER_RANK, 1,
                           MPI_INT64_T, MPI_SUM, window);
        }
    }
    MPI_Win_unlock_all(window);
}

/* Counts this rank's bins again, serially. */
static int wrong_bins(MPI_Win window, const int64_t *counts, int rank, int bins)
{
    int64_t expected[BINS_PER_RANK] = {0};
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        int bin = bin_of(sample, bins);
        if (bin / BINS_PER_RANK == rank)
            expected[bin % BINS_PER_RANK]++;
    }
    int wrong = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    for (int bin = 0; bin < BINS_PER_RANK; bin++)
        wrong += counts[bin] != expected[bin];
    MPI_Win_unlock(rank, window);
    return wrong;
}

static void report_component(MPI_Win window)
{
    char component[TEXT_SIZE] = "";
    char routes[TEXT_SIZE] = "";
    int found;
    MPI_Info info;
    MPI_Win_get_info(window, &info);
    MPI_Info_get(info, "osc_component", TEXT_SIZE - 1, component, &found);
    MPI_Info_get(info, "rdmax_routes", TEXT_SIZE - 1, routes, &found);
    MPI_Info_free(&info);
    if (strcmp(component, "rdmax") == 0)
        printf("served by rdmax; routes from rank 0: %s\n", routes);
    else
        puts("served by another component");
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int bins = ranks * BINS_PER_RANK;

    int64_t *counts;
    MPI_Win window;
    MPI_Win_allocate(WINDOW_WORDS * sizeof *counts, sizeof *counts, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &counts, &window);
    memset(counts, 0, WINDOW_WORDS * sizeof *counts);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    count_samples(window, bins);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    int wrong = wrong_bins(window, counts, rank, bins);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d samples into %d bins in %.3f s; %d bins differ from a serial count\n", SAMPLES,
               bins, seconds, wrong);
        report_component(window);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return wrong != 0;
}
