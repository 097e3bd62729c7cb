/* Open MPI's internal headers, in the order that they need. */
#ifndef RX_HOST_OMPI_H
#define RX_HOST_OMPI_H

// clang-format off
#include <ompi_config.h>

#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <ompi/group/group.h>
#include <ompi/mca/osc/osc.h>
#include <ompi/op/op.h>
#include <ompi/request/request.h>
#include <ompi/win/win.h>
#include <opal/runtime/opal_progress.h>
// clang-format on

#include "core/base.h"

/* Open MPI's types for a count of elements and for a displacement unit, and its osc interface. */
#if OMPI_MAJOR_VERSION >= 6
typedef size_t rx_elements;
typedef ptrdiff_t rx_unit;
#define RX_OSC_INTERFACE OMPI_OSC_BASE_VERSION_4_0_0
#else
typedef int rx_elements;
typedef int rx_unit;
#define RX_OSC_INTERFACE OMPI_OSC_BASE_VERSION_3_0_0
#endif

#endif
