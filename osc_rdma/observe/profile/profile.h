/* The profile, as the component sees it. Each function does nothing unless osc_rdmax_profile is
 * set. */
#ifndef RX_OBSERVE_PROFILE_PROFILE_H
#define RX_OBSERVE_PROFILE_PROFILE_H

#include "window/window.h"

bool rx_profile_is_on(void);

/* When components start. */
void rx_profile_begin(void);

/* When this thread begins to make or to free a window. */
void rx_profile_note_time(void);

/* rx_profile_install is for a window that `call` has just made, and rx_profile_close for one that
 * is about to go. */
void rx_profile_install(rx_window *win, const char *call);
void rx_profile_close(rx_window *win);

/* Writes the files, unless that has been done. In MPI_Finalize it is collective. */
void rx_profile_end(bool in_finalize);

#endif
