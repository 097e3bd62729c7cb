#include "net/ucx_hooks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include <opal_config.h>

#include <opal/memoryhooks/memory_internal.h>

/* UCM's interface, as numbers: a build without UCX's headers needs this too. */
enum {
    EVENT_UNMAPPED = 1 << 17,
    ONLY_LISTEN = 1 << 24
};

typedef struct {
    void *address;
    size_t size;
} unmapping;

typedef void handler(int event, const unmapping *range, void *argument);

static void (*_Atomic unset_handler)(int events, handler *callback, void *argument);

static void on_unmapped(int event, const unmapping *range, void *argument)
{
    /* Guards against recursion, since Open MPI may pass the report back to UCX. */
    static _Thread_local bool inside __attribute__((tls_model("initial-exec")));
    (void)event;
    (void)argument;
    if (inside)
        return;
    inside = true;
    opal_mem_hooks_release_hook(range->address, range->size, true);
    inside = false;
}

/* The library's handle is kept, so that it outlasts the handler. */
void rx_ucx_hooks_follow(void)
{
    void *library = unset_handler ? NULL : dlopen("libucm.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (!library || atomic_exchange(&unset_handler, dlsym(library, "ucm_unset_event_handler")))
        return;
    int (*set_handler)(int events, int priority, handler *callback, void *argument) =
        dlsym(library, "ucm_set_event_handler");
    set_handler(EVENT_UNMAPPED | ONLY_LISTEN, 0, on_unmapped, NULL);
}

__attribute__((destructor)) static void stop_following(void)
{
    if (unset_handler)
        unset_handler(EVENT_UNMAPPED, on_unmapped, NULL);
}
