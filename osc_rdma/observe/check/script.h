/* Where a Python program is in its script. Its calls all come from the same few places in C. */
#ifndef RX_OBSERVE_CHECK_SCRIPT_H
#define RX_OBSERVE_CHECK_SCRIPT_H

enum {
    RX_SCRIPT_BYTES = 160
};

/* Finds the place, at the start of a call. It takes the interpreter's lock, so the checker's mutex
 * must not be held. */
void rx_script_locate(void);

/* What rx_script_locate has found for this thread, as in "halo.py:12 (exchange)", or else "". */
const char *rx_script_place(void);

#endif
