/* Open MPI ignores a parameter that nobody has registered, so a misspelt one fails in silence. */
#ifndef RX_SETUP_SPELLING_H
#define RX_SETUP_SPELLING_H

/* Warns of each unknown name with our prefix in the environment or a parameter file. Only the
 * job's first process does. */
void rx_spelling_check(void);

#endif
