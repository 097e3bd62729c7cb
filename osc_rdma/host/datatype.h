/* Open MPI's datatypes and operations in our own terms. */
#ifndef RX_HOST_DATATYPE_H
#define RX_HOST_DATATYPE_H

#include "core/data/kernel.h"
#include "core/data/layout.h"
#include "host/ompi.h"

/* A buffer as an MPI call names it. */
typedef struct {
    uint64_t address;
    int64_t count;
    ompi_datatype_t *type;
} rx_buffer;

RX_INLINE bool rx_datatype_is_dense(const ompi_datatype_t *type, int64_t count)
{
    const opal_datatype_t *base = &type->super;
    return (base->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) &&
           (count == 1 || (ptrdiff_t)base->size == base->ub - base->lb);
}

RX_INLINE bool rx_datatype_is_predefined(const ompi_datatype_t *type)
{
    return type->super.flags & OMPI_DATATYPE_FLAG_PREDEFINED;
}

/* Keeps a datatype that the program may free, or lets it go. */
void rx_datatype_hold(ompi_datatype_t *type, bool hold);

/* The part of rx_describe for a type that is not dense. The span must have the buffer's address. */
rx_status rx_describe_spread(ompi_datatype_t *type, int64_t count, rx_layout *layout,
                             rx_span *span);

/* Gives the span of a buffer that is not empty. `layout` is room for one that is not kept. */
RX_INLINE rx_status rx_describe(const rx_buffer *buffer, rx_layout *layout, rx_span *span)
{
    bool dense = rx_datatype_is_dense(buffer->type, buffer->count);
    span->address = buffer->address + (dense ? (uint64_t)buffer->type->super.true_lb : 0);
    span->layout = NULL;
    span->skip = 0;
    return dense ? RX_OK : rx_describe_spread(buffer->type, buffer->count, layout, span);
}

/* Releases what rx_describe has given. A layout that is kept lasts as long as its datatype. */
RX_INLINE void rx_description_release(const rx_layout *layout)
{
    if (layout && layout->capacity)
        rx_layout_release((rx_layout *)layout);
}

enum {
    RX_NAMED_TYPES = 128
};

/* By Fortran index, for the predefined types met so far. */
extern __attribute__((visibility("hidden"))) _Atomic uint8_t rx_known_types[RX_NAMED_TYPES];
extern __attribute__((visibility("hidden"))) const uint8_t rx_codes[OMPI_OP_BASE_FORTRAN_OP_MAX];

/* RX_TYPE_NONE for a derived type, and for one that rx_element_type has not met yet. */
RX_INLINE rx_type rx_known_type(const ompi_datatype_t *type)
{
    unsigned index = (unsigned)type->d_f_to_c_index;
    if (index >= RX_NAMED_TYPES)
        return RX_TYPE_NONE;
    return (rx_type)atomic_load_explicit(&rx_known_types[index], memory_order_relaxed);
}

/* The one predefined type that a type is made of, or RX_TYPE_NONE. */
rx_type rx_element_type(ompi_datatype_t *type);

/* Gives RX_PUT, which no accumulate can be, for an operation that is not predefined. */
RX_INLINE rx_code rx_code_of(const ompi_op_t *op)
{
    unsigned index = op ? (unsigned)op->o_f_to_c_index : UINT_MAX;
    return index < OMPI_OP_BASE_FORTRAN_OP_MAX ? (rx_code)rx_codes[index] : RX_PUT;
}

#endif
