/* The layouts of datatypes with long descriptions, compiled once and kept for as long as their type
 * lives. Each hangs on its type as an attribute, which the host deletes with the type. */
#ifndef RX_HOST_KEPT_LAYOUTS_H
#define RX_HOST_KEPT_LAYOUTS_H

#include "core/layout.h"
#include "host/ompi.h"

/* Makes the layout of `count` elements, which the caller releases unless there is an error. */
typedef rx_status rx_layout_maker(const ompi_datatype_t *type, int64_t count, rx_layout *layout);

/* Gives a hold on the layout. A type keeps that of one count: the last that came twice in a row.
 * For any other this gives NULL, so a type that is used once pays for no more than its attribute.
 */
rx_compiled *rx_kept_layout(ompi_datatype_t *type, int64_t count, rx_layout_maker *make);

/* When MPI ends, since types may outlive the plug-in. */
void rx_kept_layouts_forget(void);

#endif
