/* The parts of rmabench. It uses only standard MPI, so that any implementation can be timed. */
#ifndef BENCH_H
#define BENCH_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum flavour {
    FLAVOUR_ALLOCATED,
    FLAVOUR_CREATED,
    FLAVOUR_DYNAMIC,
    FLAVOUR_ALLOC_MEM, /* created over memory from MPI_Alloc_mem */
    FLAVOUR_NONE,      /* plain memory, for send and receive */
};

struct window {
    MPI_Win win;
    enum flavour flavour;
    char *memory;
    size_t size;
    bool by_malloc; /* its memory is not aligned to a page */
};

enum shape {
    SHAPE_CONTIGUOUS,
    SHAPE_SCATTERED, /* single doubles, in no order */
    SHAPE_MIXED,     /* blocks of 64 B to 9 KiB */
    SHAPE_STRIDED,   /* every fourth double */
    SHAPE_PATCH,     /* a square inside a matrix that is four times as wide */
    SHAPE_INDEXED,   /* blocks of one to seven doubles, with uneven gaps */
};

struct piece {
    size_t offset;
    size_t length;
};

/* The window bytes that an operation touches: as a list for the check, and as a type for MPI. */
struct layout {
    struct piece *pieces;
    int piece_count;
    size_t bytes;
    size_t span;
    MPI_Datatype basic;
    int basic_count;
    MPI_Datatype type;
    int type_count;
};

enum effect {
    EFFECT_NONE,
    EFFECT_WRITE,
    EFFECT_READ,
    EFFECT_ADD,
    EFFECT_COUNT, /* the window's first word counts the calls */
};

enum trait {
    TRAIT_LOCK_ALL = 1 << 0,  /* runs inside one lock_all epoch */
    TRAIT_FENCE = 1 << 1,     /* runs between fences */
    TRAIT_ACTIVE = 1 << 2,    /* the target runs the loop too */
    TRAIT_EXCHANGE = 1 << 3,  /* both ranks send, from a buffer laid out like the window */
    TRAIT_SLICES = 1 << 4,    /* each origin thread has a part of the window to itself */
    TRAIT_PER_PIECE = 1 << 5, /* the time is given for each piece */
    TRAIT_CROWD = 1 << 6,     /* works with more than one origin */
    TRAIT_MESSAGES = 1 << 7,  /* send and receive; needs no window */
    TRAIT_OWN_CLOCK = 1 << 8, /* the loop itself adds up the seconds that count */
    TRAIT_LAZY = 1 << 9,      /* the window allows lazy locks */
};

struct trial;

/* For an operation that has buffers and a model of its own. */
struct own_data {
    size_t (*open)(size_t bytes); /* gives the window's size */
    void (*fill)(struct trial *trial);
    bool (*check)(const struct trial *trial); /* after one iteration from `fill` */
    void (*close)(void);
};

enum {
    NAME_BYTES = 128
};

struct operation {
    const char *name;
    void (*loop)(struct trial *trial, long iterations);
    enum shape shape;
    enum effect effect;
    unsigned traits;
    const struct own_data *data; /* or NULL */
};

/* One cell being measured. The last rank is the target, and every other rank is an origin. */
struct trial {
    const struct operation *operation;
    struct layout layout;
    struct window window;
    int rank;
    int origins;
    int threads;
    int peer;
    MPI_Aint start; /* displacement of this origin's data in the peer's window */
    char *buffer;
    size_t buffer_size;
    size_t buffer_offset; /* from the start of its page */
    long iterations;      /* finished in earlier batches */
    long faults;          /* wrong results that the loop itself saw */
    double counted;       /* seconds of the last batch, with TRAIT_OWN_CLOCK */
};

struct plan {
    double batch_seconds;
    int batches;
};

/* Seconds for one operation. */
struct timing {
    double median;
    double fastest;
    double slowest;
};

static inline bool trial_has(const struct trial *trial, enum trait trait)
{
    return (trial->operation->traits & trait) != 0;
}

static inline bool trial_is_origin(const struct trial *trial)
{
    return trial->rank < trial->origins;
}

/* Page-aligned and zeroed. Ends the job if there is no memory. */
void *memory_allocate(size_t size);
/* The same, but aligned as malloc has it. */
void *memory_malloc(size_t size);

/* The memory that a window of its flavour and size is created over, if any. */
void window_take_memory(struct window *window);
void window_release_memory(struct window *window);
/* Collective. Creates the MPI window over memory that the caller set, or allocates it. */
int window_create(struct window *window);
void window_allow_lazy_locks(const struct window *window);
void window_free(struct window *window);
/* Collective. The displacement of the first byte of the peer's window. */
MPI_Aint window_start(const struct window *window, int peer);
/* Writes the info key's value, or "-" if the window has no such key. */
void window_info(const struct window *window, const char *key, char *value, int size);

void layout_build(struct layout *layout, enum shape shape, size_t bytes);
void layout_free(struct layout *layout);
/* A new committed type for SHAPE_PATCH. */
MPI_Datatype layout_patch_type(const struct layout *layout);

/* The loops of the progress suite. */
void fetch_at_busy_target(struct trial *trial, long iterations);
void sleep_and_count_cpu(struct trial *trial, long iterations);
double seconds_on(clockid_t clock);

/* Those of them in which both ranks have `worker_data`: see workers.h. */
extern const struct own_data worker_data;
void short_tasks(struct trial *trial, long iterations);
void long_tasks(struct trial *trial, long iterations);
void table_updates(struct trial *trial, long iterations);
void prefetch(struct trial *trial, long iterations);
void first_fetch_at_worker(struct trial *trial, long iterations);
void relay(struct trial *trial, long iterations);

/* The floors, which use no MPI. */
void socket_round_trip(struct trial *trial, long iterations);
void plain_copy(struct trial *trial, long iterations);

/* Ends the job, with errno's words, unless all is `well`. */
void insist(bool well, const char *what);
/* Collective. A TCP connection between the origin and the target. */
int socket_connect_pair(const struct trial *trial);
void socket_send(int link, const void *data, size_t bytes, int flags);
void socket_poll_for(int link, void *data, size_t bytes);

const struct operation *operation_find(const char *name);

/* Gives the window and the buffer their first values. */
void data_fill(struct trial *trial);
/* Whether they now hold what a serial run of the same iterations would leave. */
bool data_check(const struct trial *trial);

/* Collective. Returns false, with nothing to close, if MPI refuses the window. */
bool trial_open(struct trial *trial, enum flavour flavour, size_t bytes);
struct timing trial_time(struct trial *trial, const struct plan *plan);
bool trial_verify(struct trial *trial);
void trial_close(struct trial *trial);

/* For two ranks that both see the file. The second is collective, and gives the seconds of a cache
 * line's round trip between them, or 0 without the first. */
bool distance_start(const char *path);
double distance_now(int rank);

/* The program, for a language that has loaded it as a library. */
int bench_main(int argc, char **argv);

#endif
