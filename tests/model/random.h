/* A small generator that gives the same numbers on every machine. */
#ifndef MODEL_RANDOM_H
#define MODEL_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct random {
    uint64_t state;
};

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t value = (a + 1) * 0x9e3779b97f4a7c15U + b * 0xc2b2ae3d27d4eb4fU;
    value = (value ^ value >> 31) * 0xd6e8feb86659fd93U;
    value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

static inline uint64_t draw(struct random *r)
{
    return mix(r->state++, 0);
}

static inline size_t below(struct random *r, size_t bound)
{
    return bound > 1 ? draw(r) % bound : 0;
}

static inline bool chance(struct random *r, unsigned percent)
{
    return below(r, 100) < percent;
}

/* From 1 to `most`, with each doubling about as likely as the next. */
static inline size_t skewed(struct random *r, size_t most)
{
    size_t bits = 1;
    while (most >> bits)
        bits++;
    size_t bound = (size_t)2 << below(r, bits);
    return 1 + below(r, bound < most ? bound : most);
}

static inline void draw_bytes(struct random *r, unsigned char *bytes, size_t size)
{
    uint64_t word = draw(r);
    size_t done = 0;
    for (; done + 8 <= size; done += 8) {
        word = (word ^ word >> 27) * 0xd6e8feb86659fd93U + 1;
        memcpy(bytes + done, &word, 8);
    }
    word = draw(r);
    if (done < size)
        memcpy(bytes + done, &word, size - done);
}

#endif
