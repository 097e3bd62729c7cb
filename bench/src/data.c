/* A serial model of what the loops leave in memory. Gaps and bystanders are compared too. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

/* Whole numbers, so that sums are exact in any order; no two memories share a value. */
static void fill_buffer(char *memory, size_t size)
{
    double *words = (double *)memory;
    for (size_t i = 0; i < size / sizeof(double); i++)
        words[i] = (double)(i % 1021 + 1);
}

/* Large and odd, so that even the lowest byte of a word differs from the buffer's. */
static void fill_window(const struct trial *trial, char *memory, int rank)
{
    double *words = (double *)memory;
    for (size_t i = 0; i < trial->window.size / sizeof(double); i++)
        words[i] = 0x1p52 + 0x1p32 * rank + 0x01010101 + 2.0 * (double)i;
    if (trial->operation->effect == EFFECT_COUNT)
        memset(memory, 0, sizeof(int64_t));
}

void data_fill(struct trial *trial)
{
    fill_buffer(trial->buffer, trial->buffer_size);
    fill_window(trial, trial->window.memory, trial->rank);
}

static void add_words(char *sums, const char *terms, size_t length, long times)
{
    for (size_t i = 0; i < length / sizeof(double); i++)
        ((double *)sums)[i] += (double)times * ((const double *)terms)[i];
}

/* Applies `times` iterations of one origin to a copy of its buffer and of the target's window. */
static void apply(const struct trial *trial, char *buffer, char *window, long times)
{
    enum effect effect = trial->operation->effect;
    size_t packed = 0;
    if (effect == EFFECT_COUNT)
        *(int64_t *)window += times;
    for (int i = 0; i < trial->layout.piece_count; i++) {
        struct piece piece = trial->layout.pieces[i];
        char *local = buffer + (trial_has(trial, TRAIT_EXCHANGE) ? piece.offset : packed);
        if (effect == EFFECT_WRITE)
            memcpy(window + piece.offset, local, piece.length);
        else if (effect == EFFECT_READ)
            memcpy(local, window + piece.offset, piece.length);
        else if (effect == EFFECT_ADD)
            add_words(window + piece.offset, local, piece.length, times);
        packed += piece.length;
    }
}

bool data_check(const struct trial *trial)
{
    char *buffer = memory_allocate(trial->buffer_size);
    char *window = memory_allocate(trial->window.size);
    bool reads = trial->operation->effect == EFFECT_READ;
    fill_buffer(buffer, trial->buffer_size);
    if (reads && trial_is_origin(trial)) {
        fill_window(trial, window, trial->peer);
        apply(trial, buffer, window, trial->iterations);
    }
    fill_window(trial, window, trial->rank);
    if (!reads && (!trial_is_origin(trial) || trial_has(trial, TRAIT_EXCHANGE))) {
        size_t step = trial_has(trial, TRAIT_SLICES) ? trial->layout.span : 0;
        for (int writer = 0; writer < trial->origins * trial->threads; writer++)
            apply(trial, buffer, window + (size_t)writer * step, trial->iterations);
    }
    bool right = memcmp(buffer, trial->buffer, trial->buffer_size) == 0 &&
                 memcmp(window, trial->window.memory, trial->window.size) == 0;
    free(buffer);
    free(window);
    return right && trial->faults == 0;
}
