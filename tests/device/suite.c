/* Every data call gives exact results with its buffers and its window on the device.
 *
 * The first three scenarios need a process in which the device, or staging, is still new. */
#include "scenarios.h"
#include "support/scenario.h"

enum {
    ON_OWN_MEMORY = ON_CREATED | ON_DYNAMIC
};

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(idle_device, ON_DYNAMIC),
        SCENARIO(one_rank_cannot_register, ON_OWN_MEMORY | IF_NAMED),
        SCENARIO(warning, ON_OWN_MEMORY),
        SCENARIO(absent_owner, ON_OWN_MEMORY | IF_NAMED),
        SCENARIO(failed_copy, ON_OWN_MEMORY),
        SCENARIO(strided_in_one_copy, ON_CREATED),
        SCENARIO(host_memory_asserted, ON_OWN_MEMORY | ON_ALLOCATED),
        SCENARIO(epochs, ON_OWN_MEMORY | ON_ALLOCATED),
        SCENARIO(sizes, ON_OWN_MEMORY | ON_ALLOCATED),
        SCENARIO(derived_types, ON_OWN_MEMORY | ON_ALLOCATED),
        SCENARIO(megabytes, ON_OWN_MEMORY),
        SCENARIO(long_strided, ON_CREATED),
        SCENARIO(odd_bytes, ON_OWN_MEMORY),
        SCENARIO(single_elements, ON_OWN_MEMORY | ON_ALLOCATED),
        SCENARIO(padded_pairs, ON_CREATED),
        SCENARIO(contention, ON_OWN_MEMORY),
        SCENARIO(mixed_regions, ON_DYNAMIC),
        SCENARIO(adjacent_regions, ON_DYNAMIC),
        SCENARIO(absolute_addresses, ON_CREATED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
