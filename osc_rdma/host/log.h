/* Lines on stderr, and how many of them the user has asked for with osc_base_verbose. */
#ifndef RX_HOST_LOG_H
#define RX_HOST_LOG_H

#include "host/ompi.h"

#include <ompi/mca/osc/base/base.h>

/* From RX_LOG_WINDOWS on, these are Open MPI's levels component, info, trace and debug. */
typedef enum {
    RX_LOG_ERRORS = 1,
    RX_LOG_WINDOWS = 10,
    RX_LOG_EPOCHS = 40,
    RX_LOG_OPERATIONS = 60,
    RX_LOG_TRANSPORT = 80
} rx_log_level;

RX_INLINE bool rx_logs(rx_log_level level)
{
    return RX_UNLIKELY(ompi_osc_base_framework.framework_verbose >= (int)level);
}

/* Both write one line, whatever the level. rx_say ends it with this process's world rank, host and
 * id. */
RX_PRINTF(1, 2) void rx_print(const char *format, ...);
RX_PRINTF(1, 2) void rx_say(const char *format, ...);

/* Writes a line of the trace, after the time and this process's number. */
RX_PRINTF(1, 2) __attribute__((cold)) void rx_trace(const char *format, ...);

/* For what a network does, which belongs to no one window. */
#define RX_TRACE_NETWORK(name, format, ...)                                                        \
    (rx_logs(RX_LOG_TRANSPORT) ? rx_trace("network %s: " format, name, __VA_ARGS__) : (void)0)

#endif
