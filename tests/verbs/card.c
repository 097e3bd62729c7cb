/* What only a card shows: the packets that an operation takes, acknowledgements included, and
 * memory that it refuses. */
#include "mpi/loads.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    WARM_UP = 4,
    SERIES = 5,
    LENGTH_OF_SERIES = 4,
    MOST_ROUNDS = 8 * SERIES * (WARM_UP + LENGTH_OF_SERIES)
};

static const double most_packets[LOAD_COUNT] = {
    [SMALL_PUT] = 2.5,     [FETCH_AND_OP] = 6.5,  [SMALL_ACCUMULATE] = 6.5, [STRIDED_PUT] = 24,
    [SCATTERED_PUTS] = 24, [SCATTERED_GETS] = 48, [LOCKED_PUT] = 10.5,
};

/* By all hosts, which share the card. The kernel keeps a reading for 10 ms. We wait that out awake:
 * a rank that has slept is owed the core, and keeps it from the target however often it yields. */
static long packets_sent(void)
{
    static const char path[] = "/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts";
    char text[32] = "";
    for (double start = MPI_Wtime(); MPI_Wtime() < start + 0.03;)
        sched_yield();
    FILE *file = fopen(path, "r");
    require(file && fgets(text, sizeof text, file) && !fclose(file), "cannot read %s", path);
    return strtol(text, NULL, 10);
}

/* The limits are for a target that polls, and one that shares an emulated core is often away. So a
 * series counts only if no offer was taken back in it or in its warm-up. One series in eight must
 * count, and the target must apply three offers in four.
 * Returns the last round's number. */
static long count_packets(const struct window *w, int which)
{
    const struct load *load = &loads[which];
    long round = 0, sent = 0;
    if (!load->locks)
        MPI_Win_lock_all(0, w->win);
    for (int counted = 0; counted < SERIES;) {
        require(round < MOST_ROUNDS, "the target never polls through %s", load->name);
        unsigned long long taken_back = window_offers_taken_back(w);
        for (int i = 0; i < WARM_UP; i++)
            load->run(w, 1, ++round);
        long before = packets_sent();
        for (int i = 0; i < LENGTH_OF_SERIES; i++)
            load->run(w, 1, ++round);
        if (window_offers_taken_back(w) == taken_back) {
            sent += packets_sent() - before;
            counted++;
        }
    }
    if (!load->locks)
        MPI_Win_unlock_all(w->win);
    double each = (double)sent / (SERIES * LENGTH_OF_SERIES);
    printf("%-10s %-32s %6.2f packets, %ld rounds, %llu of %llu offers taken back\n",
           flavour_names[w->flavour], load->name, each, round, window_offers_taken_back(w),
           window_offers(w));
    check(each >= 1 && each <= most_packets[which], "%s takes %.2f packets, and may take %.1f",
          load->name, each, most_packets[which]);
    check(4 * window_offers_taken_back(w) <= window_offers(w), "%s has too many offers taken back",
          load->name);
    return round;
}

static void packets(enum flavour flavour)
{
    for (int which = 0; which < LOAD_COUNT; which++) {
        struct window *w = window_make(flavour, LOAD_BYTES);
        long rounds = w->rank == 0 ? count_packets(w, which) : 0;
        MPI_Bcast(&rounds, 1, MPI_LONG, 0, w->comm);
        window_barrier(w); /* it also makes the puts visible to loads */
        if (w->rank == 1)
            check_load(w, &loads[which], rounds);
        window_free(w);
    }
}

static void *unregistrable_memory(void)
{
    void *memory = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "cannot map memory");
    return memory;
}

/* After one rank's failure all use messages, and the next window has the card again. */
static void registration_fails(enum flavour flavour)
{
    void *memory = unregistrable_memory();
    if (flavour == FLAVOUR_CREATE) {
        MPI_Win win;
        MPI_Win_create(memory, world_rank == 1 ? (MPI_Aint)MIB : 0, 1, MPI_INFO_NULL,
                       MPI_COMM_WORLD, &win);
        check_info(win, "rdmax_routes", "mapped,message");
        MPI_Win_free(&win);
    }
    struct window *w = window_make(flavour, 100000);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    if (flavour == FLAVOUR_DYNAMIC)
        check_class(MPI_Win_attach(w->win, memory, MIB), MPI_ERR_RMA_ATTACH);
    check_ring(w, w->size, 1);
    window_free(w);
    munmap(memory, MIB);
}

/* Whether the card takes such a window depends on its library. Either way it works. */
static void read_only_memory(enum flavour flavour)
{
    static char got[MIB];
    char *memory = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "cannot map memory");
    fill_pattern(memory, MIB, 1);
    mprotect(memory, MIB, PROT_READ);
    struct window *w = window_make(flavour, MIB);
    MPI_Win win;
    MPI_Win_create(memory, MIB, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_info(win, "osc_component", "rdmax");
    MPI_Win_fence(0, win);
    MPI_Get(got, MIB, MPI_BYTE, w->next, 0, MIB, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    check_pattern(got, MIB, 1);
    MPI_Win_free(&win);

    MPI_Win_fence(0, w->win);
    MPI_Put(memory, MIB, MPI_BYTE, w->next, 0, MIB, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    check_pattern(w->base, MIB, 1);
    window_free(w);
    munmap(memory, MIB);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(packets, ON_ALL & ~ON_SHARED),
        SCENARIO(read_only_memory, ON_CREATED),
        SCENARIO(registration_fails, ON_CREATED | ON_DYNAMIC),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
