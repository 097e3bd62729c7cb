#include "check.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/threads/mutex.h"

enum {
    MOST_THREADS = 8
};

static const char *scenario_name = "main";
static unsigned seed;
static char remark[160];
static _Thread_local uint64_t random_state;

void check_failed(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: %s, seed %u: %s\n%s\n", file, line, scenario_name, seed, what, remark);
    _Exit(1);
}

void check_equal(const char *file, int line, const char *what, uint64_t found, uint64_t wanted)
{
    if (found == wanted)
        return;
    char text[256];
    snprintf(text, sizeof text, "%s is %" PRId64 ", not %" PRId64, what, (int64_t)found,
             (int64_t)wanted);
    check_failed(file, line, text);
}

void check_bytes(const char *file, int line, const char *what, const void *found,
                 const void *wanted, size_t size)
{
    const unsigned char *ours = found, *theirs = wanted;
    if (memcmp(found, wanted, size) == 0)
        return;
    size_t i = 0;
    while (ours[i] == theirs[i])
        i++;
    char text[256];
    snprintf(text, sizeof text, "byte %zu of %zu in %s is %#x, not %#x", i, size, what, ours[i],
             theirs[i]);
    check_failed(file, line, text);
}

void run_rounds(const char *name, void (*scenario)(void), unsigned rounds)
{
    scenario_name = name;
    for (seed = 0; seed < rounds; seed++) {
        random_state = seed;
        remark[0] = '\0';
        scenario();
    }
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark, sizeof remark, format, arguments);
    va_end(arguments);
}

int passed(void)
{
    return puts("ok") == EOF;
}

typedef struct {
    pthread_t id;
    unsigned index;
    void (*body)(unsigned);
    pthread_barrier_t *start;
} thread;

static void *start_thread(void *argument)
{
    const thread *self = argument;
    random_state = (uint64_t)(self->index + 1) << 32 | seed;
    pthread_barrier_wait(self->start);
    self->body(self->index);
    return NULL;
}

void run_threads(unsigned count, void (*body)(unsigned thread))
{
    thread threads[MOST_THREADS];
    pthread_barrier_t start;
    CHECK(count <= MOST_THREADS && pthread_barrier_init(&start, NULL, count) == 0);
    rx_threaded = true;
    for (unsigned i = 0; i < count; i++) {
        threads[i] = (thread){.index = i, .body = body, .start = &start};
        CHECK_EQUAL(pthread_create(&threads[i].id, NULL, start_thread, &threads[i]), 0);
    }
    for (unsigned i = 0; i < count; i++)
        CHECK_EQUAL(pthread_join(threads[i].id, NULL), 0);
    rx_threaded = false;
    pthread_barrier_destroy(&start);
}

/* SplitMix64. */
uint64_t random_bits(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t limit)
{
    CHECK(limit > 0);
    return random_bits() % limit;
}

uint64_t random_between(uint64_t least, uint64_t most)
{
    return least + random_below(most - least + 1);
}

bool one_in(unsigned chances)
{
    return random_below(chances) == 0;
}

void *zeroed(size_t size)
{
    void *bytes = calloc(1, size ? size : 1);
    CHECK(bytes);
    return bytes;
}

void *random_bytes(size_t size)
{
    unsigned char *bytes = zeroed(size);
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t bits = random_bits();
        memcpy(bytes + i, &bits, rx_min(sizeof bits, size - i));
    }
    return bytes;
}

void *duplicate(const void *bytes, size_t size)
{
    return memcpy(zeroed(size), bytes, size);
}
