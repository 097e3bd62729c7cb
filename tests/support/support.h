/* What every MPI test shares: a verdict, windows of any flavour, and the proof of who served them.
 *
 * A window is proved twice. When it is made, its info must name rdmax and exactly the routes and
 * BTL that the RDMAX_EXPECT_* variables predict for the ranks' placement. When it is freed, the
 * component's counters must match the data calls that this rank made, route by route. Those calls
 * are tallied through the profiling interface, so a test uses plain MPI_Put and its relatives. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

extern int world_rank, world_ranks;

void test_start(int *argc, char ***argv);
void test_start_threaded(int *argc, char ***argv);
/* Ends MPI and returns the exit status. Rank 0 prints "ok" if no rank has failed. */
int test_finish(void);
/* Makes the verdict cover a communicator wider than MPI_COMM_WORLD, which test_finish frees. */
void test_widen(MPI_Comm everyone);
/* Names the calling thread's scenario. Failures also name the flavour of its newest window. */
void test_case(const char *format, ...) PRINTF_LIKE(1);
int test_failures(void);
/* Divides a repeat count by RDMAX_TEST_THIN, for slow transports. Never returns less than 1. */
long test_rounds(long full);
/* Zeroed memory, or the end of the job. */
void *test_alloc(size_t size);

/* A failed check is reported and the test goes on; a failed requirement ends the job. */
#define check(condition, ...) ((condition) ? true : test_fail(__FILE__, __LINE__, __VA_ARGS__))
#define require(condition, ...) ((condition) ? (void)0 : test_die(__FILE__, __LINE__, __VA_ARGS__))
#define check_equal(got, want)                                                                     \
    test_equal(__FILE__, __LINE__, #got, (long long)(got), (long long)(want))
#define check_bytes(got, want, size) test_bytes(__FILE__, __LINE__, #got, got, want, size)
#define check_class(call, want) test_class(__FILE__, __LINE__, #call, call, want)
#define check_pattern(got, size, seed) test_pattern(__FILE__, __LINE__, #got, got, size, seed)
#define check_info(win, key, want) test_info(__FILE__, __LINE__, win, key, want)

bool test_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void test_die(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
bool test_equal(const char *file, int line, const char *what, long long got, long long want);
bool test_bytes(const char *file, int line, const char *what, const void *got, const void *want,
                size_t size);
bool test_class(const char *file, int line, const char *what, int code, int want);
bool test_pattern(const char *file, int line, const char *what, const void *got, size_t size,
                  uint64_t seed);
bool test_info(const char *file, int line, MPI_Win win, const char *key, const char *want);

/* Bytes that depend on the seed and on their position, and are never zero. */
void fill_pattern(void *buffer, size_t size, uint64_t seed);
int error_class(int code);
/* Takes keys and values in turn, then NULL. */
MPI_Info info_of(const char *key, ...) __attribute__((sentinel));

/* Leaves `value` as it is if the window has no such key. */
void read_info(MPI_Win win, const char *key, char value[MPI_MAX_INFO_VAL + 1]);

enum flavour {
    FLAVOUR_CREATE,
    FLAVOUR_ALLOCATE,
    FLAVOUR_SHARED,
    FLAVOUR_DYNAMIC,
    FLAVOUR_COUNT
};

enum route {
    ROUTE_MAPPED,
    ROUTE_SINGLE_COPY,
    ROUTE_RDMA,
    ROUTE_MESSAGE,
    ROUTE_COUNT
};

extern const char *const flavour_names[FLAVOUR_COUNT];
extern const char *const route_names[ROUTE_COUNT];

/* Fields left zero take the default in their comment. */
struct window_spec {
    enum flavour flavour;
    size_t size;
    int unit;              /* 1; a dynamic window has no other */
    MPI_Comm comm;         /* MPI_COMM_WORLD; a shared window takes this node's part of it */
    MPI_Info info;         /* none */
    void *memory;          /* fresh zeroed memory, for created and dynamic windows */
    bool untouched;        /* allocated memory is zeroed unless this is set */
    bool threaded;         /* threads share the window, so its counters may fall short */
    bool expect_private;   /* an allocated window that is to be reached like a created one */
    bool expect_shareable; /* a created one that is to be reached like an allocated one */
    bool expect_apart;     /* no segment is shared, so every other rank is reached like a far one */
    bool may_be_apart;     /* the same if the window says so, as it may at a limit of the system */
};

struct window_peer {
    MPI_Aint start; /* the displacement of its first byte */
    size_t size;
    int unit;
    uint64_t node;
    enum route route; /* by which this rank is expected to reach it */
};

struct window {
    MPI_Win win;
    MPI_Comm comm;
    int rank, ranks;
    int next, previous; /* neighbours in a ring */
    void *base;
    size_t size;
    enum flavour flavour;
    struct window_peer *peers;
    struct window_spec spec;
    struct proof *proof;
};

/* Collective. The memory is zeroed on every rank before any returns. A dynamic window has one
 * region of the given size attached. The error handler is left fatal. */
struct window *window_make(enum flavour flavour, size_t size);
struct window *window_make_with(struct window_spec spec);
/* Returns NULL, with MPI's code, if creation fails on a communicator that returns errors. */
struct window *window_try(struct window_spec spec, int *code);
void window_free(struct window *w);

/* The displacement of a byte of the target's memory, whatever the flavour and unit. */
MPI_Aint window_disp(const struct window *w, int target, size_t offset);
bool window_is_near(const struct window *w, int target);
void window_barrier(const struct window *w);

/* Adds data calls that the profiling interface does not tally. */
void window_expect(const struct window *w, enum route route, unsigned calls);

/* For MPI_T_pvar_handle_alloc, which in Open MPI 6.0.0rc2 reads the handle's place as a window. */
#define BINDABLE(win) ((MPI_Win[64]){win})

/* What the component has counted on this window, and in this process, since the start. */
unsigned long long window_counted(const struct window *w, enum route route);
unsigned long long window_message_round_trips(const struct window *w);
unsigned long long window_offers(const struct window *w);
unsigned long long window_offers_taken_back(const struct window *w);
unsigned long long window_doorbell_rings(const struct window *w);
unsigned long long count_registrations(void);
unsigned long long count_deregistrations(void);
unsigned long long count_callback_passes(void);
unsigned long long count_callback_work(void);
unsigned long long count_thread_polls(void);
/* test_finish checks that this is 0, unless a window is left. */
long live_registrations(void);

#endif
