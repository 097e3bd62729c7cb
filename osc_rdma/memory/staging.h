/* Working on memory that may be on a device, by way of host memory. */
#ifndef RX_MEMORY_STAGING_H
#define RX_MEMORY_STAGING_H

#include "core/wire/serve.h"

/* As rx_pack and rx_unpack, for a cursor whose memory may be on a device. */
rx_status rx_stage_in(void *packed, rx_cursor *from, uint64_t bytes);
rx_status rx_stage_out(rx_cursor *to, const void *packed, uint64_t bytes);

/* As rx_apply, for a target that may be on a device. Source and sink are in host memory. */
rx_status rx_stage_apply(const rx_op *op, const rx_exposed *memory);

#endif
