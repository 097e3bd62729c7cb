/* The parts of rdmax that keep state for as long as MPI runs. Each registers its own start and
 * stop, and MPI may start again after it has ended, so a stop leaves the part as it was at first.
 */
#ifndef RX_CORE_PART_H
#define RX_CORE_PART_H

/* A part may use those of earlier stages, which start before it and stop after it. Those of one
 * stage need nothing of each other. */
typedef enum {
    RX_STAGE_SPARES, /* memory that is kept for reuse, to which any later part may add */
    RX_STAGE_TYPES,
    RX_STAGE_MEMORY,
    RX_STAGE_SEGMENTS,
    RX_STAGE_NETWORKS,
    RX_STAGE_WINDOWS,
    RX_STAGE_FAILURES,
    RX_STAGE_OBSERVERS,
    RX_STAGE_COUNT
} rx_part_stage;

typedef struct {
    rx_part_stage stage;
    void (*start)(void), (*stop)(void); /* either may be NULL */
} rx_part;

/* Once in a file. The linker gathers these, so that no code runs when the plug-in is loaded. */
#define RX_PART(stage, start, stop)                                                                \
    static const rx_part *const registered_part __attribute__((used, section("rdmax_parts"))) =    \
        &(const rx_part)                                                                           \
    {                                                                                              \
        stage, start, stop                                                                         \
    }

void rx_parts_start(void);
void rx_parts_stop(void);

#endif
