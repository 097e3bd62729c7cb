/* What osc_rdmax_report prints. Each function does nothing unless it is set. */
#ifndef RX_OBSERVE_REPORT_H
#define RX_OBSERVE_REPORT_H

#include "window/window.h"

/* How a new window is served. */
void rx_report_window(const rx_window *win);

/* Adds a window that is about to go to the summary. */
void rx_report_count(const rx_window *win);

void rx_report_summary(void);

#endif
