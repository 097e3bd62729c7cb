#include "usage.h"

#include "support.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Present only when a sanitizer has replaced the allocator. */
extern size_t sanitizer_heap(void) __asm__("__sanitizer_get_current_allocated_bytes")
    __attribute__((weak, visibility("default")));

long heap_bytes(void)
{
    if (sanitizer_heap)
        return (long)sanitizer_heap();
    struct mallinfo2 info = mallinfo2();
    return (long)(info.uordblks + info.hblkhd);
}

long resident_bytes(void)
{
    if (sanitizer_heap)
        return heap_bytes();
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(line, sizeof line, file), "cannot read /proc/self/statm");
    fclose(file);
    return strtol(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static long sum_mappings(const char *text, bool by_size)
{
    char line[4096], *dash;
    long sum = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    require(file, "cannot read /proc/self/maps");
    while (fgets(line, sizeof line, file)) {
        unsigned long start = strtoul(line, &dash, 16), end = strtoul(dash + 1, NULL, 16);
        if (strstr(line, text))
            sum += by_size ? (long)(end - start) : 1;
    }
    fclose(file);
    return sum;
}

long mappings_named(const char *text)
{
    return sum_mappings(text, false);
}

long bytes_mapped_named(const char *text)
{
    return sum_mappings(text, true);
}

/* A sanitizer maps and keeps anonymous memory as it pleases, so there only files count. */
long mapping_count(void)
{
    return mappings_named(sanitizer_heap ? "/" : "");
}

static long entries_in(const char *path)
{
    long count = 0;
    DIR *directory = opendir(path);
    require(directory, "cannot list %s", path);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 2;
}

long descriptor_count(void)
{
    return entries_in("/proc/self/fd");
}

long shm_entries(void)
{
    return entries_in("/dev/shm");
}

long shm_bytes(void)
{
    struct statvfs status;
    require(statvfs("/dev/shm", &status) == 0, "cannot measure /dev/shm");
    return (long)((status.f_blocks - status.f_bfree) * status.f_frsize);
}
