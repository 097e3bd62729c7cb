/* The name under which Open MPI knows the component. The build may choose another than rdmax. */
#ifndef RX_HOST_NAME_H
#define RX_HOST_NAME_H

#include <stdbool.h>
#include <string.h>

#ifndef RX_COMPONENT
#define RX_COMPONENT rdmax
#endif

#define RX_QUOTED(name) #name
#define RX_TEXT_OF(name) RX_QUOTED(name)
#define RX_JOINED(name) mca_osc_##name##_component
#define RX_SYMBOL_OF(name) RX_JOINED(name)

#define RX_COMPONENT_NAME RX_TEXT_OF(RX_COMPONENT)
#define RX_COMPONENT_SYMBOL RX_SYMBOL_OF(RX_COMPONENT)

/* Parameters and counters keep this name besides any other, since messages and the manual use it.
 */
#define RX_OWN_NAME "rdmax"

static inline bool rx_is_renamed(void)
{
    return strcmp(RX_COMPONENT_NAME, RX_OWN_NAME) != 0;
}

#endif
