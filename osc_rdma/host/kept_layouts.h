/* The layouts of datatypes that are used again and again, compiled once and kept for as long as
 * their type lives. They hang on it as an attribute, which Open MPI deletes with the type. */
#ifndef RX_HOST_KEPT_LAYOUTS_H
#define RX_HOST_KEPT_LAYOUTS_H

#include "core/data/layout.h"
#include "host/ompi.h"

/* Makes the layout of `count` elements, which the caller releases unless there is an error. */
typedef rx_status rx_layout_maker(const ompi_datatype_t *type, int64_t count, rx_layout *layout);

/* NULL until the type has been used often enough for the `entries` of its description, and then
 * with one count twice in a row; so a type that is made for one call pays next to nothing. A type
 * keeps the layouts of a few counts. */
const rx_layout *rx_kept_layout(ompi_datatype_t *type, int64_t count, size_t entries,
                                rx_layout_maker *make);

/* Gives a type's kept layout if one look at its slot finds it. It never makes one. */
const rx_compiled *rx_recent_layout(const ompi_datatype_t *type, int64_t count);

#endif
