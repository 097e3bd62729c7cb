/* The end of MPI, or of a session, returns whatever state its windows are in. Open MPI 4.1 has no
 * sessions, so there only the first is tried. */
#include "support/scenario.h"
#include "support/usage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WORDS = 1 << 20
};

typedef enum {
    IDLE,
    ALL_LOCKED,
    ONE_LOCKED,
    POSTED,
    REQUEST_PENDING,
    STATE_COUNT
} state;

static void leave_a_window(MPI_Comm comm, state left)
{
    static int64_t memory[STATE_COUNT][WORDS], ones[WORDS];
    int64_t got = 0, *words = memory[left];
    MPI_Win win;
    MPI_Group group;
    static MPI_Request request;
    ones[0] = 1;
    words[0] = 0;
    MPI_Win_create(words, sizeof *memory, sizeof *words, MPI_INFO_NULL, comm, &win);
    check_info(win, "osc_component", "rdmax");
    check_info(win, "rdmax_routes", getenv("RDMAX_EXPECT_ROUTES"));
    MPI_Win_lock_all(0, win);
    MPI_Accumulate(ones, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, MPI_SUM, win);
    MPI_Win_flush(0, win);
    MPI_Barrier(comm);
    MPI_Get(&got, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
    MPI_Win_flush(0, win);
    check_equal(got, world_ranks);
    if (left == IDLE || left == POSTED || (left == ONE_LOCKED && world_rank))
        MPI_Win_unlock_all(win);
    MPI_Barrier(comm);
    MPI_Comm_group(comm, &group);
    if (left == POSTED)
        MPI_Win_post(group, 0, win);
    MPI_Group_free(&group);
    /* The target may be gone before it has seen any of this. */
    if (left == REQUEST_PENDING && world_rank == 0 && getenv("RDMAX_TEST_PENDING"))
        MPI_Raccumulate(ones, WORDS, MPI_INT64_T, 1, 0, WORDS, MPI_INT64_T, MPI_SUM, win, &request);
}

static void leave_windows(MPI_Comm comm)
{
    MPI_Comm_rank(comm, &world_rank);
    MPI_Comm_size(comm, &world_ranks);
    for (state left = IDLE; left < STATE_COUNT; left++)
        leave_a_window(comm, left);
}

#if OMPI_MAJOR_VERSION >= 5
/* A block from MPI_Alloc_mem belongs to no session, so each frees that of the one before. */
static void pass_on_a_block(void)
{
    static void *block;
    if (block) {
        check_pattern(block, 64 * KIB, 1);
        MPI_Free_mem(block);
    }
    fill_pattern(block = alloc_shareable(64 * KIB), 64 * KIB, 1);
    check(!getenv("RDMAX_TEST_SHAREABLE") || mappings_named("rdmax-heap") == 1,
          "the block is not rdmax's");
}

static void in_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "rdmax", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    leave_windows(comm);
    pass_on_a_block();
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}
#endif

/* The argument is the number of sessions, one after the other; with none it uses MPI_Init. */
int main(int argc, char **argv)
{
    long sessions = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
#if OMPI_MAJOR_VERSION >= 5
    for (; sessions > 0; sessions--)
        in_a_session();
#endif
    if (argc == 1) {
        MPI_Init(&argc, &argv);
        leave_windows(MPI_COMM_WORLD);
        MPI_Finalize();
    }
    bool passed = !test_failures() && !sessions;
    if (passed && world_rank == 0)
        puts("ok");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
