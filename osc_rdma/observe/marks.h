/* Telling Valgrind's memcheck and AddressSanitizer about memory. Each call does nothing unless the
 * program runs under such a tool. Valgrind's header is needed at build time. */
#ifndef RX_OBSERVE_MARKS_H
#define RX_OBSERVE_MARKS_H

#include "core/base.h"

bool rx_runs_under_valgrind(void);

/* The bytes have a value that the tool has not seen arrive. */
void rx_mark_defined(uint64_t address, uint64_t bytes);

/* The program must not touch the bytes, or may again. */
void rx_mark_forbidden(uint64_t address, uint64_t bytes);
void rx_mark_allowed(uint64_t address, uint64_t bytes);

#endif
