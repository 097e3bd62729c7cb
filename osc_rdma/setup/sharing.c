#include "setup/sharing.h"

#include <stdlib.h>

#include "core/part.h"
#include "host/alloc_mem.h"
#include "host/job.h"
#include "memory/heap.h"
#include "memory/views.h"
#include "setup/settings.h"

static void start_part(void)
{
    if (!(rx_settings.routes & 1 << RX_MAPPED) || !rx_ompi_has_neighbours())
        return;
    rx_alloc_mem_serve((rx_allocator){rx_heap_allocate, rx_heap_free, rx_settings.share_alloc_mem});
    rx_heap_each(rx_alloc_mem_adopt);
}

/* When MPI ends: releases the shareable heap, and the views of the neighbours' memory. */
static void stop_part(void)
{
    rx_alloc_mem_forget(rx_heap_trim());
    rx_views_forget();
}

static bool node_is_shareable(const rx_setup *self)
{
    bool any = false;
    for (int local = 0; local < self->win->local_size; local++) {
        const rx_setup_info *setup_info = &self->setup_infos[local];
        if (!setup_info->size)
            continue;
        if (!setup_info->share_key.file)
            return false;
        any = true;
    }
    return any;
}

bool rx_map_neighbours(rx_setup *self)
{
    rx_window *win = self->win;
    rx_memory *memory = &win->memory;
    self->mapped = self->with_data;
    if (win->flavor != MPI_WIN_FLAVOR_CREATE || win->local_size == 1 || self->views_failed ||
        !rx_setup_allows(self, RX_MAPPED) || !(self->flags & RX_FLAG_HOST_ONLY) ||
        !node_is_shareable(self))
        return true;
    self->mapped = true;
    memory->views = calloc((size_t)win->local_size, sizeof(rx_view *));
    for (int local = 0; memory->views && local < win->local_size; local++) {
        const rx_setup_info *setup_info = &self->setup_infos[local];
        if (local == win->local_rank || !setup_info->size)
            continue;
        rx_view *view = rx_view_open(setup_info->pid, setup_info->share_key, setup_info->size);
        if (!view)
            return false;
        memory->views[memory->view_count++] = view;
        win->data_offsets[local] =
            rx_view_address(view, setup_info->share_key) - rx_address(memory->segment.memory);
    }
    return memory->views != NULL;
}

void rx_share_segment(rx_window *win)
{
    const rx_segment *segment = &win->memory.segment;
    if (win->memory.loadable && !win->memory.views && segment->key.identity)
        win->memory.is_shareable =
            rx_shareable_add(rx_address(segment->memory), segment->size,
                             (rx_share_key){.file = segment->key.identity, .in_segment = true});
}

void rx_unshare(rx_window *win)
{
    rx_memory *memory = &win->memory;
    if (memory->is_shareable)
        rx_shareable_remove(rx_address(memory->segment.memory));
    memory->is_shareable = false;
    while (memory->view_count)
        rx_view_close(memory->views[--memory->view_count]);
    free((void *)memory->views);
    memory->views = NULL;
}

RX_PART(RX_STAGE_MEMORY, start_part, stop_part);
