/* What the checking mode prints, for a test to read. A scenario makes its calls through BY, frees
 * its window through `reports_after`, and then lists all the reports that it must have had. */
#ifndef TESTS_CHECK_REPORTS_H
#define TESTS_CHECK_REPORTS_H

#include "../support/scenario.h"

#define PRIVATE (ON_CREATED | ON_ALLOCATED | ON_DYNAMIC)

typedef struct {
    const char *name, *file;
    int rank, line;
} call;

/* One rank of the window `w` makes a call. The support library's wrappers are bypassed, since they
 * would give all calls one site. */
#define BY(who, function, ...)                                                                     \
    (w->rank == (who) ? (void)P##function(__VA_ARGS__, w->win) : (void)0,                          \
     (call){#function, __FILE__, who, __LINE__})

/* A data call, which is counted for the proof. */
#define DATA_BY(who, target, ...)                                                                  \
    (window_expect(w, w->peers[target].route, w->rank == (who)), BY(who, __VA_ARGS__))

/* These are of one int, at a byte of the target. */
#define AT(target, byte) target, window_disp(w, target, byte)
#define PUT(who, from, target, byte)                                                               \
    DATA_BY(who, target, MPI_Put, from, 1, MPI_INT, AT(target, byte), 1, MPI_INT)
#define GET(who, into, target, byte)                                                               \
    DATA_BY(who, target, MPI_Get, into, 1, MPI_INT, AT(target, byte), 1, MPI_INT)
#define ACCUMULATE(who, type, op, target, byte)                                                    \
    DATA_BY(who, target, MPI_Accumulate, &one, 1, type, AT(target, byte), 1, type, op)
#define FETCH(who, into, op, target, byte)                                                         \
    DATA_BY(who, target, MPI_Fetch_and_op, &one, into, MPI_INT, AT(target, byte), op)

/* One rank of the window `w` touches an int. */
#define TOUCH(who, name, statement)                                                                \
    (w->rank == (who) ? (void)(statement) : (void)0, (call){name, __FILE__, who, __LINE__})

extern const int one;
extern bool has_forgotten; /* this process has said so */

enum {
    WINDOW_BYTES = 256
};

/* Before the first scenario. */
void reports_start(void);

/* Collective: frees the window, and waits for what there is to say about it. */
void reports_after(struct window *w);

/* One report has the words and names both calls, which may be the same. The first process
 * prints them all. */
void expect_report(const char *words, const char *more_words, call first, call second);

/* No other has come. */
void expect_no_more(void);

#endif
