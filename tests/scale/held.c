#include "scale/held.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#endif

long heap_in_use(void)
{
#ifdef __SANITIZE_ADDRESS__
    return (long)__sanitizer_get_current_allocated_bytes();
#else
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
#endif
}

/* Under AddressSanitizer the private mappings are its own. */
long held_bytes(int ranks_on_node)
{
    long shared = 0, own = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest;
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (!strncmp(rest, " rw-s", 5))
            shared += (long)(end - start);
        else if (!strncmp(rest, " rw-p", 5) && !strpbrk(rest, "/["))
            own += (long)(end - start);
    }
    if (!maps || fclose(maps))
        abort();
#ifdef __SANITIZE_ADDRESS__
    own = (long)__sanitizer_get_current_allocated_bytes();
#else
    own += (long)mallinfo2().uordblks;
#endif
    return own + shared / ranks_on_node;
}
