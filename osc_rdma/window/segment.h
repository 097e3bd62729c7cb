/* The memory that the ranks of a node share. */
#ifndef RX_WINDOW_SEGMENT_H
#define RX_WINDOW_SEGMENT_H

#include "core/base.h"

/* How other processes find a segment. */
typedef struct {
    int32_t pid;
    int32_t descriptor; /* in the maker's process, or -1 for a file with a name */
    uint64_t inode;
    uint64_t serial; /* makes the name */
} rx_segment_key;

/* All zeros is no segment. */
typedef struct {
    unsigned char *memory;
    size_t size;
    bool offered; /* others can still find it by `key` */
    rx_segment_key key;
} rx_segment;

typedef struct {
    const char *directory;
    size_t size;
    size_t alignment;
} rx_segment_shape;

/* All three return 0 or an errno value, and give memory full of zeros.
 *
 * Creating reserves every page, so that a full file system is an error now and not SIGBUS later.
 * Unless `named`, the file never has a name, and so cannot outlive its users. */
int rx_segment_create(rx_segment *segment, rx_segment_shape shape, bool named);
int rx_segment_attach(rx_segment *segment, rx_segment_shape shape, rx_segment_key key);
int rx_segment_private(rx_segment *segment, size_t size, size_t alignment);

/* Called by the maker once all have attached: closes the way by which they found the segment. */
void rx_segment_seal(rx_segment *segment, const char *directory);
void rx_segment_release(rx_segment *segment);

size_t rx_page_size(void);

#endif
