/* accelerator/guarded: a simulated device, for tests only.
 *
 * Its addresses lie in pages with no access rights, so the CPU faults on them and system calls
 * return EFAULT. The bytes are kept a fixed distance away, where only the plug-in and btl/strict
 * look for them. */
#ifndef DEVICE_GUARDED_H
#define DEVICE_GUARDED_H

#include <stdatomic.h>
#include <stddef.h>

#define GUARDED_DISTANCE ((size_t)4 << 30)
#define GUARDED_DEVICE 3 /* not 0, so that a forgotten id shows */

/* What the plug-in exports as guarded_counts. */
struct guarded_counts {
    atomic_long copies;
    atomic_long questions; /* about where an address lies */
};

#endif
