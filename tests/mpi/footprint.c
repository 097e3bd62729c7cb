/* What an idle window costs, and how cost grows with the job. Memory is checked, time printed. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>

struct cost {
    long bytes;
    double seconds;
};

/* The mean over the ranks of their heaps, of /dev/shm, which all hosts share, and of the segments
 * of the first node. */
static struct cost cost_so_far(void)
{
    long bytes = heap_bytes();
    double seconds = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    bytes += world_rank == 0 ? shm_bytes() + bytes_mapped_named("memfd:rdmax") : 0;
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    return (struct cost){bytes / world_ranks, seconds};
}

static struct cost cost_since(struct cost start)
{
    struct cost now = cost_so_far();
    return (struct cost){now.bytes - start.bytes, now.seconds - start.seconds};
}

static struct cost cost_of_windows(enum flavour flavour, int count)
{
    struct window **windows = test_alloc((size_t)count * sizeof(struct window *));
    struct cost start = cost_so_far();
    for (int i = 0; i < count; i++)
        windows[i] = window_make(flavour, 8);
    struct cost cost = cost_since(start);
    check_ring(windows[count - 1], 8, 1);
    for (int i = 0; i < count; i++)
        window_free(windows[i]);
    free(windows);
    return cost;
}

/* The figure includes the test's own record of the window, and the host's. */
static void idle_window(enum flavour flavour)
{
    enum {
        WINDOWS = 8
    };
    require(world_ranks >= 32, "the limit is stated for 32 ranks");
    cost_of_windows(flavour, 2);
    struct window *first = window_make(flavour, 8); /* holds what all windows of a process share */
    long each = cost_of_windows(flavour, WINDOWS).bytes / WINDOWS;
    window_free(first);
    if (world_rank == 0)
        printf("an idle %s window costs a rank %ld bytes\n", flavour_names[flavour], each);
    check(each > 0 && each <= 64 * (long)KIB, "an idle window costs %ld bytes", each);
}

static struct cost cost_of_regions(enum flavour flavour, int count)
{
    struct window *w = window_make(flavour, 0);
    int64_t *arena = test_alloc(2 * (size_t)count * sizeof *arena), one = 1;
    MPI_Aint mine, theirs;
    MPI_Get_address(arena, &mine);
    MPI_Win_lock_all(0, w->win);
    struct cost start = cost_so_far();
    for (int i = 0; i < count; i++)
        MPI_Win_attach(w->win, &arena[2 * ((size_t)i * 7919 % (size_t)count)], sizeof *arena);
    MPI_Sendrecv(&mine, 1, MPI_AINT, w->previous, 0, &theirs, 1, MPI_AINT, w->next, 0, w->comm,
                 MPI_STATUS_IGNORE);
    for (MPI_Aint i = 0; i < count; i++)
        MPI_Put(&one, 1, MPI_INT64_T, w->next, theirs + 16 * i, 1, MPI_INT64_T, w->win);
    MPI_Win_unlock_all(w->win);
    struct cost cost = cost_since(start);
    for (int i = 0; i < 2 * count; i++)
        check_equal(arena[i], i % 2 == 0);
    window_free(w);
    free(arena);
    return cost;
}

static struct cost cost_of_requests(enum flavour flavour, int count)
{
    struct window *w = window_make(flavour, 8);
    MPI_Request *requests = test_alloc((size_t)count * sizeof(MPI_Request));
    int64_t *got = test_alloc((size_t)count * sizeof *got);
    own_words(w)[0] = 9;
    MPI_Win_lock_all(0, w->win);
    struct cost start = cost_so_far();
    for (int i = 0; i < count; i++)
        MPI_Rget(&got[i], 1, MPI_INT64_T, w->next, word_disp(w, w->next, 0), 1, MPI_INT64_T, w->win,
                 &requests[i]);
    struct cost cost = cost_since(start);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    cost.seconds = cost_since(start).seconds;
    MPI_Win_unlock_all(w->win);
    for (int i = 0; i < count; i++)
        check_equal(got[i], 9);
    window_free(w);
    free(requests);
    free(got);
    return cost;
}

/* The gaps are irregular, so that the type cannot be described by a stride. */
static struct cost cost_of_pieces(enum flavour flavour, int count)
{
    struct window *w = window_make(flavour, 4 * (size_t)count * sizeof(int));
    int *places = test_alloc((size_t)count * sizeof *places);
    MPI_Datatype type;
    for (int i = 0; i < count; i++)
        places[i] = 4 * i + i % 7 % 3;
    MPI_Type_create_indexed_block(count, 1, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_lock_all(0, w->win);
    struct cost start = cost_so_far();
    MPI_Accumulate(places, count, MPI_INT, w->next, window_disp(w, w->next, 0), 1, type, MPI_SUM,
                   w->win);
    long under_way = cost_since(start).bytes;
    MPI_Win_flush_all(w->win);
    MPI_Barrier(MPI_COMM_WORLD);
    struct cost cost = cost_since(start);
    MPI_Win_unlock_all(w->win);
    /* How many batches are still queued is up to the socket, so flow control is their bound. */
    under_way -= cost.bytes;
    check(under_way <= 4 * (long)MIB, "%d pieces hold %ld bytes until the flush", count, under_way);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        check_equal(((int *)w->base)[places[i]], places[i]);
    MPI_Type_free(&type);
    window_free(w);
    free(places);
    return cost;
}

/* A table that doubles may be full in one run and half empty in the other, and a small job may fit
 * into what is there already. Quadratic growth is a hundredfold. */
static void check_linear(const char *what, struct cost (*measure)(enum flavour, int),
                         enum flavour flavour, int usual)
{
    struct cost small = measure(flavour, usual), large = measure(flavour, 10 * usual);
    if (world_rank == 0)
        printf("%d and %d %s, %s window: %ld and %ld bytes, %.1f times the time\n", usual,
               10 * usual, what, flavour_names[flavour], small.bytes, large.bytes,
               large.seconds / small.seconds);
    check(large.bytes <= 20 * (small.bytes > 0 ? small.bytes : 0) + (long)MIB,
          "%d %s cost %ld bytes, and ten times as many %ld", usual, what, small.bytes, large.bytes);
}

static void ten_times_the_windows(enum flavour flavour)
{
    check_linear("windows", cost_of_windows, flavour, 50);
}

static void ten_times_the_regions(enum flavour flavour)
{
    check_linear("regions", cost_of_regions, flavour, 5000);
}

static void ten_times_the_requests(enum flavour flavour)
{
    check_linear("requests", cost_of_requests, flavour, 5000);
}

static void ten_times_the_pieces(enum flavour flavour)
{
    check_linear("pieces", cost_of_pieces, flavour, 20000);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(ten_times_the_windows, ON_ALLOCATED), SCENARIO(ten_times_the_regions, ON_DYNAMIC),
        SCENARIO(ten_times_the_requests, ON_CREATED),  SCENARIO(ten_times_the_pieces, ON_CREATED),
        SCENARIO(idle_window, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
