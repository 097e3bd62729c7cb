/* What this process holds. */
#ifndef TESTS_USAGE_H
#define TESTS_USAGE_H

long heap_bytes(void);
/* Under AddressSanitizer, whose quarantine keeps freed pages resident, this is the heap. */
long resident_bytes(void);
long mapping_count(void);
/* Mappings of files whose path contains the text. */
long mappings_named(const char *text);
/* Their sizes together. */
long bytes_mapped_named(const char *text);
long descriptor_count(void);

/* The whole of /dev/shm, whoever made it. Unlinked files count in bytes, but have no entry. */
long shm_bytes(void);
long shm_entries(void);

#endif
