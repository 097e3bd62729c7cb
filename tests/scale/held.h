/* The memory that a rank answers for. */
#ifndef TESTS_SCALE_HELD_H
#define TESTS_SCALE_HELD_H

/* Its heap and private mappings, and an equal part of all that the ranks of its node have mapped
 * together, whether or not the pages have been touched. */
long held_bytes(int ranks_on_node);

long heap_in_use(void);

#endif
