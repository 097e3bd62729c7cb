/* What the fault tests share: btl/strict's countdowns, and the component's complaints. */
#ifndef STRICT_SABOTAGE_H
#define STRICT_SABOTAGE_H

#include "support/support.h"

/* Sets btl_strict_NAME in this process, and returns the value that it had. */
int sabotage_set(const char *name, int value);

/* Holds back this process's standard error. */
void complaints_catch(void);
/* Collective. Returns how many `rdmax:` messages all ranks printed; each must have the word. */
int complaints_count(const char *word);

/* Collective. Passes data round a ring, and checks it. */
void check_window_works(struct window *w);

#endif
