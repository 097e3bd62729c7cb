#include "host/datatype.h"

#include <ompi/datatype/ompi_datatype_internal.h>
#include <opal/datatype/opal_datatype_internal.h>

#include "host/kept_layouts.h"

_Atomic uint8_t rx_known_types[RX_NAMED_TYPES];

const uint8_t rx_codes[OMPI_OP_BASE_FORTRAN_OP_MAX] = {
    [OMPI_OP_BASE_FORTRAN_NULL] = RX_PUT,      [OMPI_OP_BASE_FORTRAN_MAX] = RX_MAX,
    [OMPI_OP_BASE_FORTRAN_MIN] = RX_MIN,       [OMPI_OP_BASE_FORTRAN_SUM] = RX_SUM,
    [OMPI_OP_BASE_FORTRAN_PROD] = RX_PROD,     [OMPI_OP_BASE_FORTRAN_LAND] = RX_LAND,
    [OMPI_OP_BASE_FORTRAN_BAND] = RX_BAND,     [OMPI_OP_BASE_FORTRAN_LOR] = RX_LOR,
    [OMPI_OP_BASE_FORTRAN_BOR] = RX_BOR,       [OMPI_OP_BASE_FORTRAN_LXOR] = RX_LXOR,
    [OMPI_OP_BASE_FORTRAN_BXOR] = RX_BXOR,     [OMPI_OP_BASE_FORTRAN_MAXLOC] = RX_MAXLOC,
    [OMPI_OP_BASE_FORTRAN_MINLOC] = RX_MINLOC, [OMPI_OP_BASE_FORTRAN_REPLACE] = RX_REPLACE,
    [OMPI_OP_BASE_FORTRAN_NO_OP] = RX_NO_OP,
};

void rx_datatype_hold(ompi_datatype_t *type, bool hold)
{
    if (rx_datatype_is_predefined(type))
        return;
    if (hold) {
        OBJ_RETAIN(type);
    } else {
        OBJ_RELEASE(type);
    }
}

RX_INLINE rx_vector vector_of(const ddt_elem_desc_t *entry)
{
    uint64_t block = entry->blocklen * opal_datatype_basicDatatypes[entry->common.type]->size;
    return (rx_vector){(uint64_t)entry->disp, entry->extent, block, entry->count};
}

/* Reads Open MPI's committed description, which costs one step for each of its entries and none
 * for each element. Its displacements are from the start of the type, also inside loops. */
static rx_status add_description(rx_layout *layout, const dt_type_desc_t *description)
{
    struct {
        size_t node, end;
    } loops[RX_LAYOUT_DEPTH];
    size_t depth = 0;
    for (size_t i = 0; i < description->used; i++) {
        const dt_elem_desc_t *entry = &description->desc[i];
        uint16_t kind = entry->elem.common.type;
        if (kind >= OPAL_DATATYPE_INT1) {
            rx_layout_add(layout, vector_of(&entry->elem));
        } else if (kind == OPAL_DATATYPE_LOOP && entry->loop.loops == 0) {
            i += entry->loop.items;
        } else if (kind == OPAL_DATATYPE_LOOP && entry->loop.loops > 1) {
            if (depth == RX_LAYOUT_DEPTH - 1)
                return RX_ERR_TYPE;
            loops[depth].node = rx_layout_open_loop(layout, entry->loop.loops, entry->loop.extent);
            loops[depth++].end = i + entry->loop.items;
        } else if (kind == OPAL_DATATYPE_END_LOOP && depth > 0 && loops[depth - 1].end == i) {
            rx_layout_close_loop(layout, loops[--depth].node);
        }
    }
    return depth ? RX_ERR_TYPE : RX_OK;
}

static const dt_type_desc_t *description_of(const ompi_datatype_t *type)
{
    return type->super.opt_desc.used ? &type->super.opt_desc : &type->super.desc;
}

static rx_status make_layout(const ompi_datatype_t *type, int64_t count, rx_layout *layout)
{
    rx_status status = rx_layout_init(layout, description_of(type)->used + 1);
    if (status)
        return status;
    if (count > 1)
        rx_layout_open_loop(layout, (uint64_t)count, type->super.ub - type->super.lb);
    status = add_description(layout, description_of(type));
    if (count > 1)
        rx_layout_close_loop(layout, 0);
    if (status)
        rx_layout_release(layout);
    return status;
}

rx_status rx_describe_spread(ompi_datatype_t *type, int64_t count, rx_layout *layout, rx_span *span)
{
    const rx_layout *found = rx_kept_layout(type, count, description_of(type)->used, make_layout);
    rx_status status = found ? RX_OK : make_layout(type, count, layout);
    if (status)
        return status;
    found = found ? found : layout;
    if (found->length > 1 || found->nodes[0].vector.count > 1) {
        span->layout = found;
        return RX_OK;
    }
    span->address += found->nodes[0].vector.start;
    rx_description_release(found);
    return RX_OK;
}

/* The type of `size` bytes in the run of four that starts with the 8-bit `first`. */
static rx_type sized(rx_type first, size_t size)
{
    return size > sizeof(uint64_t) ? RX_INT128 : (rx_type)(first + __builtin_ctzl(size));
}

static rx_type classify_pair(const ompi_datatype_t *type)
{
    size_t size = type->super.size;
    switch (type->id) {
    case OMPI_DATATYPE_MPI_SHORT_INT:
        return RX_SHORT_INT;
    case OMPI_DATATYPE_MPI_FLOAT_INT:
        return RX_FLOAT_INT;
    case OMPI_DATATYPE_MPI_DOUBLE_INT:
        return RX_DOUBLE_INT;
    case OMPI_DATATYPE_MPI_LONG_DOUBLE_INT:
        return RX_LONG_DOUBLE_INT;
    case OMPI_DATATYPE_MPI_LONG_INT:
        return size == 8 ? RX_INT_INT : RX_INT64_INT;
    case OMPI_DATATYPE_MPI_2INT:
    case OMPI_DATATYPE_MPI_2INTEGER:
        return size == 8 ? RX_INT_INT : RX_INT64_INT64;
    case OMPI_DATATYPE_MPI_2REAL:
    case OMPI_DATATYPE_MPI_2DBLPREC:
        return size == 8 ? RX_FLOAT_FLOAT : RX_DOUBLE_DOUBLE;
    case OMPI_DATATYPE_MPI_2COMPLEX: /* these two are only ever copied */
        return RX_DOUBLE_COMPLEX;
    case OMPI_DATATYPE_MPI_2DOUBLE_COMPLEX:
        return RX_QUAD_COMPLEX;
    default:
        return RX_TYPE_NONE;
    }
}

static rx_type classify_real(size_t size, bool fortran, bool complex)
{
    static const rx_type types[2][5] = {
        {RX_HALF, RX_FLOAT, RX_DOUBLE, RX_LONG_DOUBLE, RX_QUAD},
        {RX_HALF_COMPLEX, RX_FLOAT_COMPLEX, RX_DOUBLE_COMPLEX, RX_LONG_DOUBLE_COMPLEX,
         RX_QUAD_COMPLEX},
    };
    size_t part = complex ? size / 2 : size;
    return types[complex][part > sizeof(double) ? 3 + fortran : __builtin_ctzl(part) - 1];
}

static rx_type classify(const ompi_datatype_t *type)
{
    size_t size = type->super.size;
    rx_type pair = classify_pair(type);
    if (pair || !size)
        return pair;

    unsigned family = type->super.flags & OMPI_DATATYPE_FLAG_DATA_TYPE;
    unsigned language = type->super.flags & OMPI_DATATYPE_FLAG_DATA_LANGUAGE;
    bool fortran = language == OMPI_DATATYPE_FLAG_DATA_FORTRAN;
    if (family == OMPI_DATATYPE_FLAG_DATA_FLOAT || family == OMPI_DATATYPE_FLAG_DATA_COMPLEX)
        return classify_real(size, fortran, family == OMPI_DATATYPE_FLAG_DATA_COMPLEX);

    unsigned kind = type->super.desc.desc[0].elem.common.type;
    if (kind == OPAL_DATATYPE_BOOL || (fortran && !family && type != MPI_CHARACTER))
        return sized(RX_LOGICAL8, size);
    bool is_unsigned = kind >= OPAL_DATATYPE_UINT1 && kind <= OPAL_DATATYPE_UINT16;
    if (type == MPI_UNSIGNED_LONG || (is_unsigned && type != MPI_OFFSET))
        return sized(RX_UINT8, size);
    return sized(RX_INT8, size);
}

rx_type rx_element_type(ompi_datatype_t *type)
{
    if (!rx_datatype_is_predefined(type))
        type = ompi_datatype_get_single_predefined_type_from_args(type);
    if (!type)
        return RX_TYPE_NONE;
    rx_type element = rx_known_type(type);
    if (element)
        return element;

    element = classify(type);
    if (rx_type_size[element] != type->super.size)
        return RX_TYPE_NONE;
    /* A predefined type is never freed, so no derived type gets its index. */
    if ((unsigned)type->d_f_to_c_index < RX_NAMED_TYPES)
        rx_known_types[type->d_f_to_c_index] = (uint8_t)element;
    return element;
}
