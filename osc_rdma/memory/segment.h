/* The memory that the ranks of a node share. */
#ifndef RX_MEMORY_SEGMENT_H
#define RX_MEMORY_SEGMENT_H

#include "core/base.h"

/* How other processes find a segment. */
typedef struct {
    int32_t pid;
    int32_t descriptor; /* in the maker's process, or -1 for a file with a name */
    uint64_t file;      /* see rx_file_identity */
    uint64_t identity;  /* see rx_new_identity; makes the name */
} rx_segment_key;

/* All zeros is no segment. */
typedef struct {
    unsigned char *memory;
    size_t size;
    bool open;     /* until it is sealed, `descriptor` is its file's */
    bool has_name; /* which is ours to remove */
    int descriptor;
    rx_segment_key key;
} rx_segment;

typedef struct {
    const char *directory; /* NULL for memory that is in no file system */
    size_t size;
    size_t alignment;
    uint64_t needed;  /* how much of the size there must be room for */
    bool last_resort; /* nothing can stand in for it, so it may take most of Open MPI's room */
} rx_segment_shape;

/* These return 0 or an errno value, and give memory full of zeros.
 *
 * Creating fails with ENOSPC unless the file system has room for what is needed and for Open MPI,
 * and with E2BIG if it is in none and the machine has less than is needed.
 * Unless `named`, the file never has a name, and so cannot outlive its users. */
int rx_segment_create(rx_segment *segment, rx_segment_shape shape, bool named);
int rx_segment_attach(rx_segment *segment, rx_segment_shape shape, rx_segment_key key);
/* Makes a segment that no other process maps. Unless it is `sparse`, it fails with E2BIG if the
 * machine has less memory. */
int rx_segment_private(rx_segment *segment, size_t size, size_t alignment, bool sparse);

/* If set, even a private segment is a shared mapping, since only those can be mapped a second
 * time. */
extern bool rx_segments_can_be_aliased;

/* Before sealing: gives a range its pages, so that a full file system is an error now and not
 * SIGBUS later. They come from the caller's NUMA domain, and are mapped for it. */
int rx_segment_reserve(const rx_segment *segment, uint64_t offset, uint64_t size);

/* Called once all have attached: closes the file, and the way by which they found it. */
void rx_segment_seal(rx_segment *segment, const char *directory);
void rx_segment_release(rx_segment *segment);

size_t rx_page_size(void);

/* Whether the machine's memory and swap together come to so many bytes. */
bool rx_machine_has(uint64_t bytes);

/* As ftruncate, but gives an errno value, and EFBIG in place of a signal. */
int rx_file_resize(int descriptor, uint64_t size);

/* Tells a file from all others that exist on this node. */
struct stat;
uint64_t rx_file_identity(const struct stat *file);

/* Whether the word at an address cannot be written. Changes nothing. */
bool rx_memory_is_read_only(uint64_t address);

#endif
