/* How a window is served, in words: for MPI_Win_get_info and the report. */
#ifndef RX_SETUP_FACTS_H
#define RX_SETUP_FACTS_H

#include "window/window.h"

typedef enum {
    RX_FACT_ROUTES,
    RX_FACT_BTL,
    RX_FACT_REGISTERED,
    RX_FACT_ATOMICITY,
    RX_FACT_CARRIER,
    RX_FACT_DEVICE_MEMORY,
    RX_FACT_THREAD,
    RX_FACT_COUNT
} rx_fact;

enum {
    RX_FACT_BYTES = 48
};

/* The info keys. */
extern const char *const rx_fact_keys[RX_FACT_COUNT];

/* The value is a constant, or is written to `room`. */
const char *rx_fact_value(const rx_window *win, rx_fact fact, char room[RX_FACT_BYTES]);

#endif
