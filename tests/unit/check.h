/* What the unit tests share: checks that end the program, and seeded random numbers. */
#ifndef UNIT_CHECK_H
#define UNIT_CHECK_H

#include "core/base.h"

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_EQUAL(found, wanted)                                                                 \
    check_equal(__FILE__, __LINE__, #found, (uint64_t)(found), (uint64_t)(wanted))
#define CHECK_BYTES(found, wanted, size)                                                           \
    check_bytes(__FILE__, __LINE__, #found, found, wanted, size)

/* Runs a scenario once, or once for each of `rounds` seeds. A failure names both. */
#define RUN(scenario) run_rounds(#scenario, scenario, 1)
#define REPEAT(scenario, rounds) run_rounds(#scenario, scenario, rounds)

_Noreturn void check_failed(const char *file, int line, const char *what);
void check_equal(const char *file, int line, const char *what, uint64_t found, uint64_t wanted);
void check_bytes(const char *file, int line, const char *what, const void *found,
                 const void *wanted, size_t size);
void run_rounds(const char *name, void (*scenario)(void), unsigned rounds);
/* Says which case of the scenario is running, for the message of a failure. */
RX_PRINTF(1, 2) void note(const char *format, ...);
/* Prints `ok`, and returns the exit status. */
int passed(void);

/* Calls `body` with 0 to `count` - 1 side by side, with rx_threaded set, and waits for all. */
void run_threads(unsigned count, void (*body)(unsigned thread));

/* Each thread has its own sequence. */
uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);
uint64_t random_between(uint64_t least, uint64_t most);
bool one_in(unsigned chances);

/* All three are to be freed, and are no larger than asked, so that a sanitizer sees an overrun. */
void *zeroed(size_t size);
void *random_bytes(size_t size);
void *duplicate(const void *bytes, size_t size);

#endif
