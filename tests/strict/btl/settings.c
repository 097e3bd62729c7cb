/* The parameters. Each trait is a list of choices from which the seed draws one. */
#include "strict.h"

#include "opal/mca/base/mca_base_var.h"
#include "opal/util/proc.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CHOICES = 32
};

struct trait {
    const char *name;
    size_t *value;
    char *choices;
    size_t least, most;
    const char *help;
};

struct strict_traits strict_traits;
struct strict_faults strict_faults;

#define FIELD(name) #name, &strict_traits.name
#define THRESHOLDS "0,0,8,100,4096"
#define LIMITS "64,200,1000,4096,4096,65536,65536,0"

static const struct trait traits[] = {
    {FIELD(registration), "0,1,1,1,1", 0, 1, "Whether memory must be registered"},
    {FIELD(handle_size), "16,20,24,64,256", 16, 256, "Bytes in a registration handle"},
    {FIELD(put), "1", 0, 1, "Whether put is offered"},
    {FIELD(put_alignment), "0,1,4,8,64", 0, 64, "Alignment of a put's addresses and size"},
    {FIELD(put_limit), LIMITS, 0, SIZE_MAX, "Largest put; 0 for no limit"},
    {FIELD(put_threshold), THRESHOLDS, 0, SIZE_MAX, "Largest put that needs no local handle"},
    {FIELD(get), "1", 0, 1, "Whether get is offered"},
    {FIELD(get_alignment), "0,1,2,4,8,16,64", 0, 64, "Alignment of a get's addresses and size"},
    {FIELD(get_limit), LIMITS, 0, SIZE_MAX, "Largest get; 0 for no limit"},
    {FIELD(get_threshold), THRESHOLDS, 0, SIZE_MAX, "Largest get that needs no local handle"},
    {FIELD(fetching), "1", 0, 1, "Whether fetching atomics are offered"},
    {FIELD(nonfetching), "0,1", 0, 1, "Whether non-fetching atomics are offered"},
    {FIELD(narrow), "0,1", 0, 1, "Whether 32-bit atomics are offered"},
    {FIELD(glob), "0,0,1", 0, 1, "Whether atomics are atomic against the CPU's"},
    {FIELD(add), "1", 0, 1, "Whether atomic add is offered"},
    {FIELD(cswap), "1", 0, 1, "Whether compare-and-swap is offered"},
    {FIELD(swap), "0,1", 0, 1, "Whether atomic swap is offered"},
    {FIELD(bit_and), "0,1", 0, 1, "Whether atomic and is offered"},
    {FIELD(bit_or), "0,1", 0, 1, "Whether atomic or is offered"},
    {FIELD(bit_xor), "0,1", 0, 1, "Whether atomic xor is offered"},
    {FIELD(logical), "0,1", 0, 1, "Whether logical and, or and xor are offered"},
    {FIELD(min), "0,1", 0, 1, "Whether the signed atomic minimum is offered"},
    {FIELD(max), "0,1", 0, 1, "Whether the signed atomic maximum is offered"},
    {FIELD(flush), "0,1,1", 0, 1, "Whether btl_flush is offered"},
    {FIELD(lag), "0,50,5000,5000", 0, 1 << 30, "Most progress calls from callback to landing"},
    {FIELD(delay), "0,2,6,20", 0, 1 << 30, "Most progress calls for which an operation waits"},
    {FIELD(depth), "1,4,32,256", 1, STRICT_MAX_DEPTH, "Most operations outstanding"},
    {FIELD(busy), "0,5,30", 0, 99, "Percent of posts refused for want of resources"},
    {FIELD(callback_inline), "0,20,90", 0, 100, "Percent of posts that run their own callback"},
    {FIELD(return_one), "0,20,60", 0, 100, "Percent of posts that return 1, with no callback"},
    {FIELD(reenter), "0,30", 0, 100, "Percent of posts that first run earlier callbacks"},
    {FIELD(device), "0", 0, 1, "Whether device memory is advertised"},
    {FIELD(device_registers), "1", 0, 1, "Whether advertised device memory can be registered"},
    {FIELD(idle_flush), "0", 0, 1,
     "Whether btl_flush does nothing, as btl/uct's with a full queue"},
};

#define TRAITS (sizeof traits / sizeof traits[0])

static char *choices[TRAITS];
static unsigned long long seed;
static int show;
static pthread_mutex_t faults_lock = PTHREAD_MUTEX_INITIALIZER;

static void declare(const mca_base_component_t *component, const char *name, const char *help,
                    mca_base_var_type_t type, void *storage)
{
    mca_base_component_var_register(component, name, help, type, NULL, 0,
                                    MCA_BASE_VAR_FLAG_SETTABLE, OPAL_INFO_LVL_9,
                                    MCA_BASE_VAR_SCOPE_LOCAL, storage);
}

void strict_settings_register(const mca_base_component_t *component)
{
    const mca_base_var_type_t integer = MCA_BASE_VAR_TYPE_INT;
    struct strict_faults *f = &strict_faults;
    seed = 1;
    *f = (struct strict_faults){.rank = -1, .run = 1};
    declare(component, "seed", "Draws the traits and the timing",
            MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, &seed);
    declare(component, "show", "Print the traits that were drawn", integer, &show);
    declare(component, "fail_rank", "The rank that faults strike; -1 for all", integer, &f->rank);
    declare(component, "fail_registration", "Fail the Nth registration", integer, &f->registration);
    declare(component, "fail_operation", "Fail the Nth operation", integer, &f->operation);
    declare(component, "fail_run", "How many operations in a row then fail", integer, &f->run);
    declare(component, "fail_at_posting", "Refuse a failing operation when it is posted", integer,
            &f->at_posting);
    for (size_t i = 0; i < TRAITS; i++) {
        choices[i] = traits[i].choices;
        declare(component, traits[i].name, traits[i].help, MCA_BASE_VAR_TYPE_STRING, &choices[i]);
    }
}

uint64_t strict_seed(void)
{
    return seed;
}

uint64_t strict_mix(uint64_t value)
{
    value = (value + 1) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

static size_t draw(const struct trait *trait, const char *list, uint64_t random)
{
    size_t values[MAX_CHOICES], count = 0;
    for (const char *next = list; next && isdigit((unsigned char)*next) && count < MAX_CHOICES;) {
        char *end;
        size_t value = strtoull(next, &end, 10);
        if (value < trait->least || value > trait->most)
            break;
        values[count++] = value;
        if (*end == '\0')
            return values[random % count];
        next = *end == ',' ? end + 1 : NULL;
    }
    strict_abort("btl_strict_%s is \"%s\", not a list of numbers from %zu to %zu", trait->name,
                 list ? list : "", trait->least, trait->most);
}

static void check_transfer(const char *name, size_t alignment, size_t limit)
{
    if (alignment & (alignment - 1))
        strict_abort("btl_strict_%s_alignment is %zu, no power of two", name, alignment);
    if (limit > 0 && limit < 64)
        strict_abort("btl_strict_%s_limit is %zu, less than 64", name, limit);
}

static void print_traits(void)
{
    char line[1024];
    size_t length = 0;
    for (size_t i = 0; i < TRAITS && length < sizeof line; i++)
        length += (size_t)snprintf(line + length, sizeof line - length, " %s=%zu", traits[i].name,
                                   *traits[i].value);
    fprintf(stderr, "btl/strict: seed=%llu%s\n", seed, line);
}

/* Each trait has a random number of its own, so fixing one leaves the others as they were. */
void strict_settings_draw(void)
{
    const struct strict_traits *t = &strict_traits;
    for (size_t i = 0; i < TRAITS; i++)
        *traits[i].value = draw(&traits[i], choices[i], strict_mix(strict_mix(seed) + i));
    check_transfer("put", t->put_alignment, t->put_limit);
    check_transfer("get", t->get_alignment, t->get_limit);
    if (!t->put && !t->get)
        strict_abort("with neither put nor get, Open MPI would take this for a send BTL");
    if (t->device && !(t->registration && strict_device_flags()))
        strict_abort("btl_strict_device needs registration, and Open MPI 5.0");
    if (show && OPAL_PROC_MY_NAME.vpid == 0)
        print_traits();
}

static bool count_down(int *countdown, int *run)
{
    if (strict_faults.rank >= 0 && (uint32_t)strict_faults.rank != OPAL_PROC_MY_NAME.vpid)
        return false;
    pthread_mutex_lock(&faults_lock);
    bool strikes = *countdown == 1;
    if (strikes && *run > 1)
        --*run;
    else if (*countdown > 0)
        --*countdown;
    pthread_mutex_unlock(&faults_lock);
    return strikes;
}

bool strict_registration_fails(void)
{
    int once = 1;
    return count_down(&strict_faults.registration, &once);
}

bool strict_operation_fails(void)
{
    return count_down(&strict_faults.operation, &strict_faults.run);
}
