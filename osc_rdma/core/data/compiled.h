/* Layouts that outlive their call. Any thread may hold and drop one. */
#ifndef RX_CORE_DATA_COMPILED_H
#define RX_CORE_DATA_COMPILED_H

#include "core/data/layout.h"

/* Releases a layout that is not empty, and gives one hold on its copy. NULL with no memory, and if
 * its bounds or its bytes do not fit in 63 bits. */
rx_compiled *rx_compile(rx_layout *layout);

rx_compiled *rx_compiled_hold(rx_compiled *self);
void rx_compiled_drop(rx_compiled *self); /* takes NULL too */

/* Makes a span last for its next `bytes`, by a hold on its layout or a copy of the part that they
 * reach. Leaves it with no layout if there is no memory. */
rx_status rx_span_keep(rx_span *span, uint64_t bytes);
void rx_span_drop(rx_span span);

#endif
