/* Where a Python program is in its script. Its calls all come from the same few places in C. */
#ifndef RX_OBSERVE_CHECK_SCRIPT_H
#define RX_OBSERVE_CHECK_SCRIPT_H

enum {
    RX_SCRIPT_BYTES = 160
};

/* Outside, at the start of a call: it takes the interpreter's lock. */
void rx_script_locate(void);

/* What that has found for this thread, as in "halo.py:12 (exchange)", or else "". */
const char *rx_script_place(void);

#endif
