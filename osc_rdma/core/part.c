#include "core/part.h"

#include <stdbool.h>

/* The linker defines the bounds of the section. */
extern const rx_part *const first_part[] __asm__("__start_rdmax_parts")
    __attribute__((visibility("hidden")));
extern const rx_part *const end_of_parts[] __asm__("__stop_rdmax_parts")
    __attribute__((visibility("hidden")));

static void run_stage(int stage, bool starts)
{
    for (const rx_part *const *each = first_part; each < end_of_parts; each++) {
        void (*function)(void) = starts ? (*each)->start : (*each)->stop;
        if ((int)(*each)->stage == stage && function)
            function();
    }
}

void rx_parts_start(void)
{
    for (int stage = 0; stage < RX_STAGE_COUNT; stage++)
        run_stage(stage, true);
}

void rx_parts_stop(void)
{
    for (int stage = RX_STAGE_COUNT - 1; stage >= 0; stage--)
        run_stage(stage, false);
}
