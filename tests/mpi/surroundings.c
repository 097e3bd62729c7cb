/* Windows beside what else a program does: other collectives, changed rights, unusual memory. */
#include "support/scenario.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With no collective of the test's own in between, which would keep the ranks in step. */
static MPI_Win bare_window(int *cells)
{
    MPI_Win win;
    MPI_Win_create(cells, 2 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_info(win, "osc_component", "rdmax");
    return win;
}

static void beside_a_duplication(enum flavour flavour)
{
    window_free(window_make(flavour, 8));
    for (long round = 0; round < test_rounds(300); round++) {
        int cells[2];
        MPI_Comm copy;
        MPI_Request request;
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
        usleep((useconds_t)((round * 37 + world_rank * 91) % 200));
        MPI_Win win = bare_window(cells);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&copy);
        MPI_Win_free(&win);
    }
}

/* Some count of batches makes an answer that nobody waits for cross the last request. */
static void freed_after_any_count_of_batches(enum flavour flavour)
{
    window_free(window_make(flavour, 8));
    for (long round = 0; round < test_rounds(240); round++) {
        int cells[2] = {0}, next = (world_rank + 1) % world_ranks, batches = 14 + (int)round % 5;
        MPI_Win win = bare_window(cells);
        MPI_Win_fence(0, win);
        for (int i = 1; i <= batches; i++) {
            MPI_Put(&i, 1, MPI_INT, next, i % 2, 1, MPI_INT, win);
            MPI_Win_fence(0, win);
            check_equal(cells[i % 2], i);
        }
        MPI_Win_free(&win);
    }
}

/* Our messages may use the program's communicator, but must never match its receives. */
static void wildcard_receives_get_only_their_own(enum flavour flavour)
{
    int value = 0, done;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    struct window *w = window_make(flavour, 100000);
    check_ring(w, w->size, 1);
    window_free(w);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    require(!done, "the receive has matched");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(&world_ranks, 1, MPI_INT, (world_rank + 1) % world_ranks, 5, MPI_COMM_WORLD);
    MPI_Wait(&request, &status);
    check_equal(value, world_ranks);
    check_equal(status.MPI_TAG, 5);
}

/* The host loses a message between two ranks that disagree about overtaking. */
static void set_hint(MPI_Comm comm, MPI_Info info)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_set_info(comm, info);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The test's own messages keep each of these promises, which the window's need not. */
static void on_a_communicator_with_hints(enum flavour flavour)
{
    static const char *const hints[] = {"mpi_assert_no_any_source", "mpi_assert_no_any_tag",
                                        "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};
    for (int i = 0; i < 2 * LENGTH(hints); i++) {
        bool set_later = i % 2;
        test_case("%s, set %s creation", hints[i / 2], set_later ? "after" : "before");
        MPI_Comm comm;
        MPI_Info info = info_of(hints[i / 2], "true", NULL);
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (!set_later)
            set_hint(comm, info);
        struct window *w = window_make_with((struct window_spec){flavour, 200000, .comm = comm});
        if (set_later)
            set_hint(comm, info);
        check_ring(w, w->size, (uint64_t)i);
        window_free(w);
        MPI_Comm_free(&comm);
        MPI_Info_free(&info);
    }
}

static void read_only_source(enum flavour flavour)
{
    char *data = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(data != MAP_FAILED, "no memory");
    fill_pattern(data, MIB, 1);
    mprotect(data, MIB, PROT_READ);
    struct window *w = window_make(flavour, MIB);
    MPI_Win_fence(0, w->win);
    MPI_Put(data, MIB, MPI_BYTE, w->next, window_disp(w, w->next, 0), MIB, MPI_BYTE, w->win);
    MPI_Win_fence(0, w->win);
    check_pattern(w->base, MIB, 1);
    window_free(w);
    munmap(data, MIB);
}

static void read_only_with(enum flavour flavour, MPI_Info info)
{
    enum {
        WORDS = 8192
    };
    static int64_t got[WORDS];
    int64_t *words =
        mmap(NULL, sizeof got, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(words != MAP_FAILED, "no memory");
    for (int i = 0; i < WORDS; i++)
        words[i] = i;
    mprotect(words, sizeof got, PROT_READ);
    struct window *w =
        window_make_with((struct window_spec){flavour, sizeof got, .memory = words, .info = info});
    MPI_Aint disp = word_disp(w, w->next, 0);
    MPI_Win_lock_all(0, w->win);
    check_equal(word_fetch(w, w->next, 5, MPI_NO_OP, 0), 5);
    check_equal(word_get(w, w->next, WORDS - 1), WORDS - 1);
    MPI_Get_accumulate(NULL, 0, MPI_INT64_T, got, 100, MPI_INT64_T, w->next, disp, 100, MPI_INT64_T,
                       MPI_NO_OP, w->win);
    MPI_Get(got + 100, WORDS - 100, MPI_INT64_T, w->next, word_disp(w, w->next, 100), WORDS - 100,
            MPI_INT64_T, w->win);
    MPI_Win_unlock_all(w->win);
    check_bytes(got, words, sizeof got);
    window_free(w);
    munmap(words, sizeof got);
    MPI_Info_free(&info);
}

static void read_only_memory(enum flavour flavour)
{
    read_only_with(flavour, info_of("acc_single_intrinsic", "false", NULL));
    read_only_with(flavour, info_of("acc_single_intrinsic", "true", NULL));
}

/* The second window is like the first, whose kept segment remembers that single-copy worked. */
static void rights_change_between_windows(enum flavour flavour)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    require(syscall(SYS_capset, &header, none) == 0, "cannot drop the capabilities");
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < 2; round++) {
        struct window *w = window_make(flavour, 100000);
        check_ring(w, w->size, (uint64_t)round);
        window_free(w);
        prctl(PR_SET_DUMPABLE, 0);
        setenv("RDMAX_EXPECT_NEAR_CREATED", "message", true);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    prctl(PR_SET_DUMPABLE, 1);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(beside_a_duplication, ON_CREATED),
        SCENARIO(freed_after_any_count_of_batches, ON_CREATED),
        SCENARIO(wildcard_receives_get_only_their_own, ON_CREATED),
        SCENARIO(on_a_communicator_with_hints, ON_CREATED),
        SCENARIO(read_only_source, ON_CREATED),
        SCENARIO(read_only_memory, ON_CREATED | ON_DYNAMIC),
        SCENARIO(rights_change_between_windows, ON_CREATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
