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

#endif
