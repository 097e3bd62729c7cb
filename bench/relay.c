/* Two ranks hand a block to and fro in three ways, which take turns. bench/run-relay runs it.
 *
 *   relay allocated|created BYTES... */
#include <mpi.h>
#include <rdmax.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 1 << 20,
    FLAG = MOST_BYTES, /* its displacement */
    WINDOW_BYTES = FLAG + 64,
    WAYS = 3,
    BATCHES = 21
};

static const double BATCH_SECONDS = 4e-3;

static struct {
    int rank, peer, bytes;
    MPI_Win win;
    int64_t *inbox, *outbox;
    int64_t handed, notified, flagged; /* in all, and in those two ways */
} self;

static void give_by_send(void)
{
    MPI_Send(self.outbox, self.bytes, MPI_BYTE, self.peer, 0, MPI_COMM_WORLD);
}

static void take_by_receive(void)
{
    MPI_Recv(self.inbox, self.bytes, MPI_BYTE, self.peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void give_by_notification(void)
{
    MPIX_Put_notify(self.outbox, self.bytes, MPI_BYTE, self.peer, 0, self.bytes, MPI_BYTE, 0,
                    self.win);
}

/* The flush frees our last block for writing. */
static void take_by_notification(void)
{
    MPIX_Win_wait_notify_value(self.win, 0, ++self.notified);
    MPI_Win_flush_local(self.peer, self.win);
}

static void give_by_flag(void)
{
    static const int64_t one = 1;
    MPI_Put(self.outbox, self.bytes, MPI_BYTE, self.peer, 0, self.bytes, MPI_BYTE, self.win);
    MPI_Win_flush(self.peer, self.win);
    MPI_Accumulate(&one, 1, MPI_INT64_T, self.peer, FLAG, 1, MPI_INT64_T, MPI_SUM, self.win);
    MPI_Win_flush(self.peer, self.win);
}

static void take_by_flag(void)
{
    self.flagged++;
    for (int64_t seen = 0; seen < self.flagged;) {
        MPI_Fetch_and_op(NULL, &seen, MPI_INT64_T, self.rank, FLAG, MPI_NO_OP, self.win);
        MPI_Win_flush(self.rank, self.win);
    }
    MPI_Win_sync(self.win);
}

static const struct {
    void (*give)(void), (*take)(void);
} ways[WAYS] = {{give_by_send, take_by_receive},
                {give_by_notification, take_by_notification},
                {give_by_flag, take_by_flag}};

/* A consumer reads all that it is given, and a producer writes all that it gives. */
static void pass_on(int64_t expected)
{
    int64_t wrong = 0;
    for (size_t i = 0, count = (size_t)self.bytes / sizeof expected; i < count; i++) {
        wrong |= self.inbox[i] ^ expected;
        self.outbox[i] = expected + 1;
    }
    if (wrong) {
        (void)fputs("relay: wrong data\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Gives the seconds of one round trip. */
static double time_batch(int way, long trips)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long trip = 0; trip < trips; trip++, self.handed += 2) {
        if (self.rank == 0)
            ways[way].give();
        ways[way].take();
        pass_on(self.handed + !self.rank);
        if (self.rank == 1)
            ways[way].give();
    }
    double seconds = (MPI_Wtime() - start) / (double)trips;
    MPI_Win_flush_all(self.win);
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static double median(double *values)
{
    qsort(values, BATCHES, sizeof *values, compare);
    return values[BATCHES / 2];
}

static void time_size(const char *flavour, const char *routes)
{
    double times[WAYS][BATCHES], ratios[BATCHES];
    memset(self.outbox, 0, MOST_BYTES);
    self.handed = 0;
    long trips = (long)(BATCH_SECONDS / time_batch(0, 100)) + 1;
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int way = 0; way < WAYS; way++)
            times[way][batch] = time_batch(way, trips);
        ratios[batch] = times[1][batch] / times[0][batch];
    }
    if (self.rank == 0)
        printf("%-10s %-19s %8d %10.2f %10.2f %10.2f %7.2f\n", flavour, routes, self.bytes,
               median(times[0]) * 1e6, median(times[1]) * 1e6, median(times[2]) * 1e6,
               median(ratios));
}

int main(int argc, char **argv)
{
    static _Alignas(64) int64_t inbox[WINDOW_BYTES / sizeof(int64_t)], outbox[WINDOW_BYTES / 8];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    self.peer = !self.rank;
    self.inbox = inbox;
    self.outbox = outbox;
    if (argc > 1 && strcmp(argv[1], "created") == 0)
        MPI_Win_create(inbox, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &self.win);
    else
        MPI_Win_allocate(WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &self.inbox, &self.win);
    memset(self.inbox, 0, WINDOW_BYTES);
    MPIX_Win_set_num_notify(self.win, MPI_INFO_NULL, 1);

    char routes[64] = "";
    int found;
    MPI_Info info;
    MPI_Win_get_info(self.win, &info);
    MPI_Info_get(info, "rdmax_routes", sizeof routes - 1, routes, &found);
    MPI_Info_free(&info);

    MPI_Win_lock_all(0, self.win);
    for (int i = 2; i < argc; i++) {
        long bytes = strtol(argv[i], NULL, 10);
        self.bytes = (int)bytes;
        if (bytes > 0 && bytes <= MOST_BYTES && bytes % 8 == 0)
            time_size(argv[1], routes);
        else if (self.rank == 0)
            printf("%s is no multiple of 8 up to %d\n", argv[i], MOST_BYTES);
    }
    MPI_Win_unlock_all(self.win);
    MPI_Win_free(&self.win);
    MPI_Finalize();
    return 0;
}
