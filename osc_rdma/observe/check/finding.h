/* Reports. The job's first process prints them, so that it can leave out those that repeat. */
#ifndef RX_OBSERVE_CHECK_FINDING_H
#define RX_OBSERVE_CHECK_FINDING_H

#include "observe/check/site.h"
#include "window/window.h"

typedef enum {
    RX_FOUND_CONFLICT,
    RX_FOUND_MIXED_OPERATIONS,
    RX_FOUND_MIXED_TYPES,
    RX_FOUND_CHANGED_BUFFER,
    RX_FOUND_TOUCHED_BUFFER,
    RX_FOUND_SHARED_BUFFER,
    RX_FOUND_ASSERTION,
    RX_FOUND_PROMISE,
    RX_FOUND_UNMAPPED,
    RX_FOUND_OPEN_EPOCH,
    RX_FINDING_KINDS
} rx_finding;

/* Gives the key for a report on two sites, in either order, on a window of this name; or 0 if this
 * process has made that report already. `detail` tells findings of one kind apart. */
uint64_t rx_finding_key(rx_finding kind, unsigned detail, const rx_window *win, rx_site first,
                        rx_site second);

/* The text has what happened, and the remedy. */
RX_PRINTF(4, 5)
void rx_finding_report(uint64_t key, rx_finding kind, const rx_window *win, const char *format,
                       ...);

/* For a fault of one call, whose description the text follows. */
RX_PRINTF(5, 6)
void rx_finding_of_call(rx_finding kind, unsigned detail, const rx_window *win, rx_site site,
                        const char *format, ...);

rx_check_message_reader rx_finding_read;

/* What this process has checked. */
extern struct rx_checked_counts {
    uint64_t windows, operations, loads;
} rx_checked_counts;

/* In MPI_Finalize. The first process prints the job's totals once the messages have come. */
void rx_findings_send_counts(void);
rx_check_message_reader rx_findings_read_counts;
void rx_findings_conclude(void);

#endif
