/* The monotonic clock. */
#ifndef RX_CORE_CLOCK_H
#define RX_CORE_CLOCK_H

#include <stdint.h>

uint64_t rx_nanoseconds(void);

#endif
