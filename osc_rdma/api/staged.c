#include "api/staged.h"

#include <stdlib.h>

#include "api/issue.h"
#include "memory/staging.h"
#include "window/fault.h"

enum {
    CHUNK_BYTES = 8 << 20
};

static rx_status issue_chunk(rx_peer *peer, const rx_op *chunk, rx_walk *walk)
{
    rx_status status = rx_stage_in(rx_pointer(chunk->source.address), &walk->source,
                                   rx_source_bytes(chunk->code, chunk->bytes));
    if (status)
        return status;
    status = rx_issue(peer, chunk);
    status = rx_first_error(status, rx_route_flush(peer, RX_LOCAL));
    if (status || !chunk->fetches)
        return status;
    return rx_stage_out(&walk->sink, rx_pointer(chunk->sink.address), chunk->bytes);
}

rx_status rx_issue_staged(rx_peer *peer, const rx_op *op)
{
    uint64_t limit = rx_min(op->bytes, CHUNK_BYTES - CHUNK_BYTES % rx_type_size[op->type]);
    uint64_t source_bytes = rx_source_bytes(op->code, limit);
    unsigned char *buffer = malloc(source_bytes + limit);
    rx_status status = buffer ? RX_OK : RX_ERR_MEMORY;

    rx_op chunk = *op;
    chunk.source = (rx_span){rx_address(buffer), NULL, 0};
    chunk.sink = (rx_span){rx_address(buffer) + source_bytes, NULL, 0};
    chunk.completion = NULL;
    rx_walk walk;
    rx_walk_open(&walk, op, 0);
    for (uint64_t left = op->bytes; !status && left; left -= chunk.bytes) {
        chunk.bytes = rx_min(left, limit);
        status = issue_chunk(peer, &chunk, &walk);
        rx_span_skip(&chunk.target, chunk.bytes);
    }
    free(buffer);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}
