#include "host/startup.h"

#include <ompi/mca/coll/base/base.h>
#include <ompi/mca/hook/base/base.h>

#include "host/objects.h"

enum {
    MOST_SET_ASIDE = 32
};

static void (*at_begin)(void), (*at_end)(void);
static opal_list_item_t *set_aside[MOST_SET_ASIDE];
static int set_aside_count;

static void on_started(int argc, char **argv, int requested, int *provided)
{
    (void)argc;
    (void)argv;
    (void)requested;
    (void)provided;
    at_begin();
    rx_ompi_call_in_finalize(at_end);
}

static ompi_hook_base_component_t hook = {.hookm_mpi_init_bottom = on_started};

void rx_startup_join(void (*begin)(void), void (*end)(void))
{
    at_begin = begin;
    at_end = end;
    ompi_hook_base_register_callbacks(&hook);
}

static bool uses_only_pml(const char *name)
{
    static const char *const pml_only[] = {"basic", "tuned",   "libnbc",      "self",       "inter",
                                           "sync",  "ftagree", "accelerator", "monitoring", "cuda"};
    for (size_t i = 0; i < RX_COUNT_OF(pml_only); i++) {
        if (!strcmp(name, pml_only[i]))
            return true;
    }
    return false;
}

void rx_startup_pml_collectives(void)
{
    opal_list_t *all = &ompi_coll_base_framework.framework_components;
    for (opal_list_item_t *item = opal_list_get_first(all), *next; item != opal_list_get_end(all);
         item = next) {
        next = opal_list_get_next(item);
        const char *name =
            ((mca_base_component_list_item_t *)item)->cli_component->mca_component_name;
        if (uses_only_pml(name) || set_aside_count == MOST_SET_ASIDE)
            continue;
        opal_list_remove_item(all, item);
        set_aside[set_aside_count++] = item;
    }
}

void rx_startup_forget(void)
{
    while (set_aside_count)
        opal_list_append(&ompi_coll_base_framework.framework_components,
                         set_aside[--set_aside_count]);
    if (at_begin && mca_base_framework_is_open(&ompi_hook_base_framework))
        ompi_hook_base_deregister_callbacks(&hook);
    at_begin = NULL;
}

int rx_world_rank_of(ompi_group_t *group, int rank)
{
    opal_process_name_t name = ompi_group_get_proc_name(group, rank);
    return name.jobid == OPAL_PROC_MY_NAME.jobid ? (int)name.vpid : -1;
}
