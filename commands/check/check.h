/* rdmax-check: the self-test. It uses MPI's public interface only. Rank 0 prints, and every rank
 * reaches the same verdict. */
#ifndef RDMAX_CHECK_H
#define RDMAX_CHECK_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Of parameters and counters. The component may be built under the name rdma. */
#define PREFIX "osc_" RDMAX_COMPONENT "_"

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    TEXT_SIZE = 128
};

typedef enum {
    ALLOCATED,
    SHARED,
    CREATED,
    DYNAMIC,
    FLAVOUR_COUNT
} flavour;

/* In the order of the bits of the parameter `routes`. */
typedef enum {
    MAPPED,
    SINGLE_COPY,
    RDMA,
    MESSAGE,
    ROUTE_COUNT
} route;

typedef enum {
    NEAR,
    FAR,
    REACH_COUNT
} reach;

/* In each reach a rank has at most one target and one origin; MPI_PROC_NULL stands for none. */
typedef struct {
    int target, origin;
} partners;

/* The ranks that share a window. */
typedef struct {
    MPI_Comm comm;
    int rank, size;
    partners with[REACH_COUNT];
} team;

/* A block is long enough for the paths that rdmax keeps for large transfers. */
enum {
    BLOCK_WORDS = 16384
};

/* What each rank exposes. */
typedef struct {
    int64_t block[BLOCK_WORDS];
    int64_t counter, timed;
} exposed;

typedef struct {
    const team *team;
    MPI_Win win;
    exposed *mine;
    MPI_Aint *starts; /* the displacement of each rank's memory */
} window;

typedef struct {
    double put, get, fetch;
} latencies;

typedef struct {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handles[ROUTE_COUNT];
} route_watch;

typedef struct {
    int copy, original; /* descriptors */
} overheard;

/* What the trials saw, on any rank. */
typedef struct {
    bool used[FLAVOUR_COUNT][REACH_COUNT][ROUTE_COUNT]; /* between different ranks */
    bool refused, foreign, wrong;
    bool lacks_thread; /* for messages between hosts */
    char btl[TEXT_SIZE], carrier[TEXT_SIZE];
} findings;

/* support.c */
extern int world_rank, world_size;
extern unsigned time_limit; /* of each stage, in seconds */
__attribute__((format(printf, 1, 2))) void say(const char *pattern, ...);
void *allocate(size_t bytes);
bool on_any_rank(bool mine);
/* Starts the time limit afresh. The words complete "while ...". */
void begin_stage(const char *doing, const char *what);

/* peers.c */
int form_teams(team *world, team *host); /* gives the number of hosts */

/* probe.c */
bool is_loaded(void);
int read_setting(const char *name, int otherwise);
bool is_filtered_out(void);
uint64_t backing_room(void); /* free bytes where windows are kept */
route_watch watch_routes(MPI_Win *win);
route end_watch(route_watch *watch); /* the route taken since, or ROUTE_COUNT */
bool is_served(MPI_Win win);
void read_btl(MPI_Win win, char name[TEXT_SIZE]);
void read_carrier(MPI_Win win, char name[TEXT_SIZE]);
bool has_thread(MPI_Win win);
overheard overhear_errors(void);
/* Passes on what has been written to standard error since, and gives whether it has these words. */
bool end_overhearing(overheard errors, const char *words);

/* data.c: both are collective, and give whether this rank saw right data. */
bool transfers_are_right(const window *w, reach which);
bool atomics_are_right(const window *w);

/* latency.c */
latencies measure(const window *w, int target);

/* trial.c */
void print_heading(void);
void try_flavour(flavour which, const team *ranks, findings *found);

/* verdict.c */
bool component_is_ready(void); /* gives the verdict if it is not */
bool give_verdict(const findings *found, const team *host);

#endif
