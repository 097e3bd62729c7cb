/* The program's own loads and stores, under osc_rdmax_check_loads. For two ranks or more. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/flags.h"
#include "reports.h"

#define CONFLICT "conflicting accesses on "
#define IN_FLIGHT "a buffer used in flight on "

static volatile int seen;

#define LOAD(who, name, place) TOUCH(who, name, seen = *(volatile int *)(place))
#define STORE(who, place) TOUCH(who, "a store", *(volatile int *)(place) = 5)

static struct window *locked_window(enum flavour flavour, size_t size)
{
    struct window *w = window_make(flavour, size);
    MPI_Win_lock_all(0, w->win);
    window_barrier(w);
    return w;
}

static void unlock_and_report(struct window *w)
{
    MPI_Win_unlock_all(w->win);
    reports_after(w);
}

static int *own_int(const struct window *w, size_t byte)
{
    return (int *)((char *)w->base + byte);
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* The tool would end the job at such a load. */
static void a_result_read_too_soon(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    int got;
    GET(0, &got, 1, 0);
    check_equal(__asan_address_is_poisoned(&got), w->rank == 0);
    MPI_Win_flush_all(w->win);
    check_equal(__asan_address_is_poisoned(&got), 0);
    unlock_and_report(w);
    expect_no_more();
}
#else
static void a_result_read_too_soon(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    int got[3] = {0}, row[40] = {0}, sent = 1;
    call get = GET(0, &got[1], 1, 0);
    LOAD(0, "", &got[0]);
    STORE(0, &got[2]);
    call load = LOAD(0, "a load or store", &got[1]);
    MPI_Win_flush_all(w->win);
    LOAD(0, "", &got[1]);

    call long_get = DATA_BY(0, 1, MPI_Get, row, 40, MPI_INT, AT(1, 0), 40, MPI_INT);
    call last_load = LOAD(0, "a load or store", &row[39]);
    MPI_Win_flush_local_all(w->win);

    call put = PUT(0, &sent, 1, 200);
    LOAD(0, "", &sent);
    call store = STORE(0, &sent);
    unlock_and_report(w);
    expect_report(IN_FLIGHT, "its result buffer", get, load);
    expect_report(IN_FLIGHT, "its result buffer", long_get, last_load);
    expect_report(IN_FLIGHT, "its origin buffer", put, store);
    expect_no_more();
}
#endif

/* The accesses lie on the third page, and among others that are in order. */
static void window_memory_with_no_order(enum flavour flavour)
{
    const size_t far = 2 * (size_t)getpagesize() + 40;
    struct window *w = locked_window(flavour, 2 * far);
    int got;
    call put = PUT(0, &one, 1, far);
    call get = GET(0, &got, 1, far + 8);
    MPI_Win_flush_all(w->win);
    for (size_t byte = far - 40; byte < far; byte += sizeof(int))
        STORE(1, own_int(w, byte));
    call load = LOAD(1, "a load", own_int(w, far));
    LOAD(1, "", own_int(w, far + 8));
    call store = STORE(1, own_int(w, far + 8));
    window_barrier(w);
    STORE(1, own_int(w, far));
    unlock_and_report(w);
    expect_report(CONFLICT, "MPI_NO_OP", put, load);
    expect_report(CONFLICT, "MPI_NO_OP", get, store);
    expect_no_more();
}

/* Such a window has one watchpoint, which goes where the last round has written. */
static void a_race_that_repeats(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    call put, load;
    volatile int rounds = 4;
    int round = 0;
    MPI_Win_fence(0, w->win);
    do {
        put = PUT(0, &one, 1, 72);
        load = LOAD(1, "a load or store", own_int(w, 72));
        MPI_Win_fence(0, w->win);
    } while (++round < rounds);
    reports_after(w);
    expect_report(CONFLICT, "", put, load);
    expect_no_more();
}

static void every_order_counts(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    MPI_Request request;
    for (int round = 0; round < 3; round++) {
        if (w->rank == 0) {
            PUT(0, &one, 1, 0);
            MPI_Win_flush(1, w->win);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, w->comm);
            MPI_Recv(NULL, 0, MPI_INT, 1, 0, w->comm, MPI_STATUS_IGNORE);
        } else if (w->rank == 1) {
            MPI_Irecv(NULL, 0, MPI_INT, round ? MPI_ANY_SOURCE : 0, 0, w->comm, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            check_equal(*own_int(w, 0), 1);
            *own_int(w, 0) = 0;
            MPI_Send(NULL, 0, MPI_INT, 0, 0, w->comm);
        }
    }
    PUT(0, &one, 1, 4);
    MPI_Win_flush_all(w->win);
    ACCUMULATE(0, MPI_INT, MPI_SUM, 1, 8);
    MPI_Win_flush_all(w->win);
    for (int flag = 0; w->rank == 1 && !flag; MPI_Win_flush(1, w->win))
        FETCH(1, &flag, MPI_NO_OP, 1, 8);
    check(w->rank != 1 || *own_int(w, 4) == 1, "the flag came before its data");
    unlock_and_report(w);
    expect_no_more();
}

static void a_flag_polled_with_sync(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    PUT(0, &one, 1, 4);
    MPI_Win_flush_all(w->win);
    PUT(0, &one, 1, 8);
    MPI_Win_flush_all(w->win);
    for (int flag = 0; w->rank == 1 && !flag; MPI_Win_sync(w->win)) {
        flag = *(volatile int *)own_int(w, 8);
        serve_others();
    }
    check(w->rank != 1 || *own_int(w, 4) == 1, "the flag came before its data");
    unlock_and_report(w);
    expect_no_more();
}

static void *load_beside(void *window)
{
    const struct window *w = window;
    static call load;
    load = LOAD(1, "a load", own_int(w, 0));
    return &load;
}

/* Another thread loads while a receive is posted, and before its message is sent. */
static void by_another_thread(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    atomic_long *flags = flags_make(w->comm);
    MPI_Request request;
    pthread_t thread;
    void *load;
    call put = PUT(0, &one, 1, 0);
    MPI_Win_flush_all(w->win);
    MPI_Irecv(NULL, 0, MPI_INT, w->rank == 1 ? 0 : MPI_PROC_NULL, 0, w->comm, &request);
    pthread_create(&thread, NULL, load_beside, w);
    pthread_join(thread, &load);
    serve_others();
    flags[0]++;
    flag_await(flags, w->ranks);
    MPI_Send(NULL, 0, MPI_INT, w->rank == 0 ? 1 : MPI_PROC_NULL, 0, w->comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    flags_free(flags);
    unlock_and_report(w);
    expect_report(CONFLICT, "", put, *(call *)load);
    expect_no_more();
}

/* All of these hand the memory to the kernel, or to another process. */
static void mpi_still_uses_the_memory(enum flavour flavour)
{
    const size_t half = MIB;
    struct window *w = window_make(flavour, 2 * half);
    char *first = w->base, *second = first + half, path[] = "/tmp/rdmax-loads-XXXXXX";
    fill_pattern(first, half, (uint64_t)w->rank);
    MPI_Sendrecv(first, (int)half, MPI_BYTE, w->next, 0, second, (int)half, MPI_BYTE, w->previous,
                 0, w->comm, MPI_STATUS_IGNORE);
    check_pattern(second, half, (uint64_t)w->previous);
    MPI_Win_fence(0, w->win);
    MPI_Put(first, (int)half, MPI_BYTE, w->previous, window_disp(w, w->previous, half), (int)half,
            MPI_BYTE, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    check_pattern(second, half, (uint64_t)w->next);

    MPI_File file;
    close(mkstemp(path));
    window_barrier(w);
    MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at(file, 0, first, (int)half, MPI_BYTE, MPI_STATUS_IGNORE);
    window_barrier(w);
    MPI_File_read_at(file, 0, second, (int)half, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    check_pattern(second, half, (uint64_t)w->rank);

    window_barrier(w);
    struct window *inner =
        window_make_with((struct window_spec){FLAVOUR_CREATE, half, .memory = first});
    check_ring(inner, half, 3);
    window_free(inner);
    reports_after(w);
    expect_no_more();
}

static sigjmp_buf before_the_signal;

static void leave_handler(int number)
{
    siglongjmp(before_the_signal, number);
}

/* Its handlers come while the pages are closed, and get only their own signals. */
static void the_programs_handlers(enum flavour flavour)
{
    struct window *w = locked_window(flavour, WINDOW_BYTES);
    int *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction old_fault, old_trap, own = {.sa_handler = leave_handler};
    sigaction(SIGSEGV, &own, &old_fault);
    sigaction(SIGTRAP, &own, &old_trap);
    for (volatile int round = 0; round < 2; round++) {
        volatile bool has_passed = false;
        int number = sigsetjmp(before_the_signal, 1);
        if (!number) {
            seen = *own_int(w, 0);
            has_passed = true;
            seen = round ? raise(SIGTRAP) : *(volatile int *)forbidden;
        }
        check(has_passed, "the program's handler got a fault in its window");
        check_equal(number, round ? SIGTRAP : SIGSEGV);
        window_barrier(w);
    }
    call put = PUT(0, &one, 1, 0);
    call load = LOAD(1, "a load", own_int(w, 0));
    sigaction(SIGSEGV, &old_fault, NULL);
    sigaction(SIGTRAP, &old_trap, NULL);
    munmap(forbidden, 1);
    unlock_and_report(w);
    expect_report(CONFLICT, "", put, load);
    expect_no_more();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(a_result_read_too_soon, ON_CREATED),
        SCENARIO(window_memory_with_no_order, ON_ALLOCATED),
        SCENARIO(a_race_that_repeats, ON_CREATED),
        SCENARIO(every_order_counts, PRIVATE),
        SCENARIO(a_flag_polled_with_sync, ON_ALLOCATED),
        SCENARIO(by_another_thread, ON_ALLOCATED),
        SCENARIO(mpi_still_uses_the_memory, ON_ALLOCATED),
        SCENARIO(the_programs_handlers, ON_ALLOCATED),
    };
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
