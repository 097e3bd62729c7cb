/* Reads the MCA parameters of Open MPI's other components, by their full names. */
#ifndef RX_HOST_PARAMETERS_H
#define RX_HOST_PARAMETERS_H

#include "host/ompi.h"

/* Where a parameter's value is stored, or `absent` if no component has registered it. */
RX_INLINE const void *rx_parameter_storage(const char *name, const void *absent)
{
    const void *storage = absent;
    int index;
    if (!mca_base_var_find_by_name(name, &index))
        mca_base_var_get_value(index, (void *)&storage, NULL, NULL);
    return storage;
}

RX_INLINE int rx_parameter_number(const char *name, int absent)
{
    return *(const int *)rx_parameter_storage(name, &absent);
}

/* Empty, and never NULL, if it is unset. */
RX_INLINE const char *rx_parameter_text(const char *name, const char *absent)
{
    const char *text = *(const char *const *)rx_parameter_storage(name, (const void *)&absent);
    return text ? text : "";
}

#endif
