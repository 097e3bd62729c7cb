/* Large contiguous transfers on the single-copy route go through Open MPI's smsc where it has one
 * that needs no registration, and arrive in any case. */
#include "ompi_config.h"

#include "support/scenario.h"

#if OMPI_MAJOR_VERSION >= 5
#include "opal/mca/smsc/smsc.h"

static mca_smsc_module_t real;
static size_t written, read_back;

static int count_write(mca_smsc_endpoint_t *peer, void *local, void *remote, size_t size, void *key)
{
    written += size;
    return real.copy_to(peer, local, remote, size, key);
}

static int count_read(mca_smsc_endpoint_t *peer, void *local, void *remote, size_t size, void *key)
{
    read_back += size;
    return real.copy_from(peer, local, remote, size, key);
}

/* The target may copy half of each transfer by itself. */
static void transfer_with(struct window *w, bool needs_registration)
{
    real = *mca_smsc;
    written = read_back = 0;
    mca_smsc->copy_to = count_write;
    mca_smsc->copy_from = count_read;
    mca_smsc->features |= needs_registration ? MCA_SMSC_FEATURE_REQUIRE_REGISTRATION : 0;
    check_ring(w, MIB, 1);
    *mca_smsc = real;
    check(needs_registration ? !written && !read_back : written >= MIB / 2 && read_back >= MIB / 2,
          "smsc has written %zu bytes and read %zu", written, read_back);
}
#else
static void transfer_with(struct window *w, bool needs_registration)
{
    check_ring(w, MIB, needs_registration);
}
#endif

static void with_and_without_registration(enum flavour flavour)
{
    for (int needs_registration = 0; needs_registration < 2; needs_registration++) {
        struct window *w = window_make(flavour, MIB);
        transfer_with(w, needs_registration);
        window_free(w);
    }
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(with_and_without_registration, ON_CREATED | ON_DYNAMIC)};
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
