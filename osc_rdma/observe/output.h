/* Files that the user has named for what we observe. */
#ifndef RX_OBSERVE_OUTPUT_H
#define RX_OBSERVE_OUTPUT_H

#include <stdio.h>

/* In `pattern`, %r stands for the world rank. NULL if the file cannot be opened, which it says. */
FILE *rx_output_open(const char *pattern, const char *mode);

#endif
