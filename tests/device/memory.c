#include "opal_config.h"

#include "memory.h"

#if OPAL_MAJOR_VERSION >= 5
#include "opal/constants.h"
#include "opal/mca/accelerator/accelerator.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    ANY = MCA_ACCELERATOR_NO_DEVICE_ID
};

static bool is_on_device(const void *memory)
{
    int id;
    uint64_t flags;
    return opal_accelerator.check_addr(memory, &id, &flags) > 0;
}

void *memory_make(bool on_device, const void *bytes, size_t size)
{
    void *memory = NULL;
    if (on_device)
        require(opal_accelerator.mem_alloc(ANY, &memory, size) == OPAL_SUCCESS &&
                    is_on_device(memory),
                "no device memory for %zu bytes: is accelerator/guarded enabled?", size);
    else
        memory = test_alloc(size);
    if (bytes)
        memory_copy(memory, bytes, size);
    return memory;
}

void memory_free(void *memory)
{
    if (is_on_device(memory))
        opal_accelerator.mem_release(ANY, memory);
    else
        free(memory);
}

void memory_copy(void *to, const void *from, size_t size)
{
    int code = opal_accelerator.mem_copy(ANY, ANY, to, from, size, MCA_ACCELERATOR_TRANSFER_UNSPEC);
    require(code == OPAL_SUCCESS, "a copy of %zu bytes failed with %d", size, code);
}

static atomic_int failed_copies;

static int fail_copy(int to_id, int from_id, void *to, const void *from, size_t size,
                     opal_accelerator_transfer_type_t type)
{
    (void)to_id, (void)from_id, (void)to, (void)from, (void)size, (void)type;
    failed_copies++;
    return OPAL_ERROR;
}

int memory_break_copies(bool broken)
{
    static opal_accelerator_base_module_memcpy_fn_t working;
    if (!working)
        working = opal_accelerator.mem_copy;
    opal_accelerator.mem_copy = broken ? fail_copy : working;
    return atomic_exchange(&failed_copies, 0);
}
#endif
