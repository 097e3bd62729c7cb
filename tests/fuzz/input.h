/* A fuzzer input is this header and then a batch. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include "core/data/apply.h"

typedef struct {
    uint8_t dynamic : 1;     /* regions with holes, in place of one range */
    uint8_t exact_reply : 1; /* as long as the records need, in place of `reply` */
    uint8_t stalls : 2;      /* how many control records stall */
    uint8_t shift : 3;       /* the batch's misalignment */
    uint16_t reply;
} fuzz_header;

/* A dynamic window's offsets are addresses, so a saved input replays only if the arena stays put.
 */
enum {
    ARENA_ADDRESS = 0x10000000,
    ARENA_BYTES = 2 * RX_STRIPE_BYTES
};

typedef struct {
    uint32_t low, high;
} fuzz_range;

/* Offsets in the arena. The first two regions touch, and the last spans two stripes. */
static const fuzz_range static_window = {256, RX_STRIPE_BYTES + 1001};
static const fuzz_range attached[] = {
    {256, 301}, {301, 512}, {520, 521}, {528, 1027}, {RX_STRIPE_BYTES - 512, RX_STRIPE_BYTES + 999},
};

#endif
