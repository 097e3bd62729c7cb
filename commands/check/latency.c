/* The time of one operation on 8 bytes and a flush: the median over batches, which hide the cost
 * of the clock. */
#include <stddef.h>
#include <stdlib.h>

#include "check.h"

enum {
    BATCH = 8,
    MOST_BATCHES = 125
};

static const double most_seconds = 0.01;

typedef enum {
    PUT,
    GET,
    FETCH
} operation;

static void perform(operation which, const window *w, int target)
{
    const MPI_Aint place = MPI_Aint_add(w->starts[target], offsetof(exposed, timed));
    int64_t one = 1, result;
    if (which == PUT)
        MPI_Put(&one, 1, MPI_INT64_T, target, place, 1, MPI_INT64_T, w->win);
    else if (which == GET)
        MPI_Get(&result, 1, MPI_INT64_T, target, place, 1, MPI_INT64_T, w->win);
    else
        MPI_Fetch_and_op(&one, &result, MPI_INT64_T, target, place, MPI_SUM, w->win);
    MPI_Win_flush(target, w->win);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double microseconds(operation which, const window *w, int target)
{
    double times[MOST_BATCHES];
    size_t count = 0;
    perform(which, w, target);
    double spent = 0;
    while (count < MOST_BATCHES && spent < most_seconds) {
        double start = MPI_Wtime();
        for (int i = 0; i < BATCH; i++)
            perform(which, w, target);
        times[count] = MPI_Wtime() - start;
        spent += times[count++];
    }
    qsort(times, count, sizeof *times, by_value);
    return times[count / 2] / BATCH * 1e6;
}

latencies measure(const window *w, int target)
{
    latencies times;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
    times.put = microseconds(PUT, w, target);
    times.get = microseconds(GET, w, target);
    times.fetch = microseconds(FETCH, w, target);
    MPI_Win_unlock(target, w->win);
    return times;
}
