/* The layouts of datatypes with long descriptions, compiled once and kept for as long as their type
 * lives. Each hangs on its type as an attribute, which the host deletes with the type. */
#ifndef RX_HOST_KEPT_LAYOUTS_H
#define RX_HOST_KEPT_LAYOUTS_H

#include "core/layout.h"
#include "host/ompi.h"

/* Makes the layout of one element, which the caller releases unless there is an error. */
typedef rx_status rx_layout_maker(const ompi_datatype_t *type, rx_layout *layout);

/* NULL with no memory, and on a type's first use, so that one which is used once pays for no more
 * than its attribute. */
const rx_layout *rx_kept_layout(ompi_datatype_t *type, rx_layout_maker *make);

/* When MPI ends, since types may outlive the plug-in. */
void rx_kept_layouts_forget(void);

#endif
