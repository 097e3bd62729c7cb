/* A seeded test of whole RMA programs against a serial model.
 *
 * Every rank draws the same program and models all of it, then issues its own share and compares
 * its own window and buffers. A program is a list of rounds, each an epoch. A round divides window
 * memory into areas, and uses each area only in ways whose outcome MPI defines. */
#ifndef MODEL_H
#define MODEL_H

#include "random.h"
#include "support/flags.h"
#include "support/support.h"

struct options {
    uint64_t first_seed, last_seed;
    int threads; /* programs that run at once */
    int sharers; /* threads that issue one rank's operations on one window */
    int thin;
    bool verbose;
    bool no_long_double;
    bool leave;  /* ranks leave MPI at random, so the progress thread has to serve */
    bool notify; /* the operations on some areas are notified */
};

extern struct options options;

/* basics.c: predefined types, their values, and arithmetic on them. */

enum family {
    SIGNED,
    UNSIGNED,
    BYTE,
    BOOLEAN,
    REAL,
    COMPLEX,
    INTEGER_PAIR,
    REAL_PAIR,
    RECORD /* a struct of mixed types, for puts and gets alone */
};

enum reduction {
    SUM,
    PROD,
    MIN,
    MAX,
    LAND,
    LOR,
    LXOR,
    BAND,
    BOR,
    BXOR,
    MINLOC,
    MAXLOC,
    REPLACE,
    NO_OP
};

/* A value at offset 0, then, in pairs and records, an int at `index_at`. */
struct basic {
    const char *name;
    MPI_Datatype type;
    enum family family;
    size_t value_size, index_at, extent;
};

const struct basic *basic_draw(struct random *r, bool integers_only, bool reducible);
bool basic_is_integer(const struct basic *b);
bool basic_can_swap(const struct basic *b);
/* Bytes of data, and bytes from the first of them to the last. */
size_t basic_size(const struct basic *b);
size_t basic_span(const struct basic *b);
enum reduction reduction_draw(struct random *r, const struct basic *b);
MPI_Op reduction_op(enum reduction reduction);
const char *reduction_name(enum reduction reduction);

/* A row of elements, `pitch` bytes apart. */
struct cells {
    unsigned char *at;
    size_t pitch;
};

void cells_fill(struct cells to, size_t count, const struct basic *b, enum reduction use,
                struct random *r);
void cells_reduce(struct cells to, struct cells from, size_t count, const struct basic *b,
                  enum reduction reduction);
/* Zeroes the unused bytes of long doubles, which arithmetic may leave in any state. */
void cells_scrub(struct cells cells, size_t count, const struct basic *b);

/* layouts.c: datatypes, with type maps worked out independently of MPI. */

struct run {
    ptrdiff_t offset;
    size_t count;
};

struct layout {
    const struct basic *basic;
    size_t count;         /* of elements */
    size_t pitch;         /* all offsets are multiples of it */
    uint64_t seed;        /* 0 for the predefined type itself */
    size_t block, stride; /* if set, a plain vector, in elements */
    size_t pieces;        /* if set, exactly this many blocks, unevenly spaced */
    struct run *runs;     /* from here on, filled in by layout_map */
    size_t run_count;
    ptrdiff_t low, high;
};

struct typed {
    MPI_Datatype type;
    int count;
    bool derived;
};

void layout_map(struct layout *layout);
/* A committed type whose displacements are all moved by `shift`. */
struct typed layout_commit(const struct layout *layout, MPI_Aint shift);
void typed_free(struct typed *typed);

/* plan.c and scenarios.c: the generator. */

enum epoch {
    FENCE,
    PSCW,
    LOCK_EACH, /* one target at a time */
    LOCK_MANY,
    LOCK_ALL
};

enum call {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP,
    INCREMENT /* get, flush, add one and put, under an exclusive lock */
};

enum follow {
    NOTHING,
    WAIT,
    FLUSH_LOCAL,
    FLUSH_LOCAL_ALL,
    FLUSH,
    FLUSH_ALL
};

enum outcome {
    EXACT,
    ANY_ORDER, /* identical calls race: between them, they fetch what a serial run does */
    UNKNOWN    /* different calls race: only the window's final value is defined */
};

struct area {
    int target;
    const struct basic *basic;
    size_t pitch, start, size;
    uint64_t preset; /* if not 0, the owner first stores values drawn from this */
    bool exclusive;
    enum outcome outcome;
    bool has_compare;
    unsigned char compare[8];
};

struct buffer {
    unsigned char *memory, *expected;
    size_t size;
    ptrdiff_t zero; /* where the layout's displacement 0 lies */
};

struct op {
    enum call call;
    enum reduction reduction;
    enum follow follow;
    bool request, compare_misses;
    int origin;
    size_t area, count;
    size_t into_area; /* bytes before the target layout's lowest element */
    uint64_t turn, values, style;
    struct layout source, result, target;
    /* Only at the origin, during the round: */
    struct buffer source_buffer, result_buffer;
    unsigned char compare[8];
    MPI_Request pending;
    bool settled;
};

struct round {
    enum epoch epoch;
    bool starts_open, ends_open; /* the epoch is shared with the round before, or after */
    bool asserts;
    uint64_t seed;
    struct area *areas;
    struct op *ops;
    size_t area_count, op_count;
};

enum {
    MAX_ROUNDS = 6,
    MAX_THREADS = 16
};

struct program {
    uint64_t seed;
    enum flavour flavour;
    int ranks;
    bool single_intrinsic, no_locks;
    int *units;
    size_t *sizes;
    struct round rounds[MAX_ROUNDS];
    int round_count;
};

struct planner {
    struct random random;
    struct program *program;
    struct round *round;
    size_t *used;  /* of each rank's window, in this round */
    size_t budget; /* bytes that the program may still move */
};

struct program *program_draw(uint64_t seed, enum flavour flavour, int ranks);
void program_free(struct program *p);
void scenario_draw(struct planner *p);
bool round_is_passive(const struct round *round);
bool op_fetches(const struct op *op);
bool op_sends(const struct op *op);

/* regions.c: what is attached to a dynamic window. */

struct region {
    size_t start, end;
};

struct regions {
    struct region *list;
    size_t count;
};

/* execute.c, issue.c and serial.c: one rank's run of a program. */

struct execution {
    struct program *program;
    struct round *round;
    struct window *window;
    unsigned char *memory;
    MPI_Aint *addresses;   /* of each rank's memory, for a dynamic window */
    unsigned char **model; /* what each rank's memory should hold */
    struct regions regions;
    atomic_long *finished; /* with `leave`: how often ranks have ended a passive round */
    long passive_rounds;
    uint64_t raced_in_model; /* sums of hashes of ANY_ORDER results */
    _Atomic uint64_t raced_here;
};

void regions_cover(struct execution *x);
void regions_clear(struct execution *x);
void serial_prepare(struct execution *x);
void serial_check_op(struct execution *x, struct op *op);
void serial_check_area(struct execution *x, const struct area *area);
void serial_check_window(struct execution *x);
void serial_finish(struct execution *x);
void issue_op(struct execution *x, struct op *op);
void issue_settle(struct execution *x, struct op *op);
void execute(struct program *p, MPI_Comm comm);

/* notify.c: an area whose operations are notified has the counter of its own index. */

enum {
    COUNTERS = 32
};

bool area_is_notified(const struct round *round, size_t area);

/* Checks each such area of this rank as soon as its counter says that it is complete. */
void await_notified_areas(struct execution *x);

/* report.c */

void report_start(void);
void report_seed(int thread, uint64_t seed);
void report_replay(void);
void report_comm_errors(MPI_Comm comm);
void report_window_errors(MPI_Win win);
void report_op(const struct execution *x, const struct op *op);
void report_round(const struct execution *x);
#define fail(...) (report_replay(), test_die(__FILE__, __LINE__, __VA_ARGS__))

void *grow(void *array, size_t count, size_t size);

#endif
