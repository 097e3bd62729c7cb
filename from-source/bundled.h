/* Stands in for the hwloc and libevent that Open MPI 4.1 bundles, whose headers only its own
 * configure can make. rdmax touches no object of theirs. */
#ifndef RDMAX_BUNDLED_H
#define RDMAX_BUNDLED_H

#define HWLOC_API_VERSION 0x20000
typedef struct hwloc_topology *hwloc_topology_t;
typedef struct hwloc_obj *hwloc_obj_t;
typedef struct hwloc_bitmap_s *hwloc_cpuset_t;
typedef int hwloc_obj_type_t;

#ifdef RDMAX_BUNDLED_EVENTS
typedef struct event_base opal_event_base_t;
typedef struct {
    void *unknown;
} opal_event_t;
#endif

#endif
