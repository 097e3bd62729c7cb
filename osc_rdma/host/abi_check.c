#include "host/abi_check.h"

#include <ompi/datatype/ompi_datatype_internal.h>
#include <opal/class/opal_hash_table.h>
#include <opal/datatype/opal_datatype_internal.h>
#include <opal/mca/base/mca_base_pvar.h>

#include "host/btl_versions.h"
#include "host/log.h"

/* The functions that use these return the name of the first thing that does not fit, or NULL. */
#define CHECK(condition, what)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return what;                                                                           \
    } while (0)

#define CHECK_CLASS(type) CHECK(type##_class.cls_sizeof == sizeof(type), "the size of " #type)

static const char *check_series(char *version)
{
    char *end = strchr(version, 'v');
    CHECK(end && strtol(end + 1, &end, 10) == OMPI_MAJOR_VERSION && *end == '.' &&
              strtol(end + 1, NULL, 10) == OMPI_MINOR_VERSION,
          "the series");
    return NULL;
}

static const char *check_classes(void)
{
    CHECK_CLASS(opal_object_t);
    CHECK_CLASS(opal_list_t);
    CHECK_CLASS(opal_hash_table_t);
    CHECK_CLASS(opal_pointer_array_t);
    CHECK_CLASS(opal_convertor_t);
    CHECK_CLASS(opal_info_t);
    CHECK_CLASS(opal_infosubscriber_t);
    CHECK_CLASS(opal_proc_t);
    CHECK_CLASS(mca_base_var_t);
    CHECK_CLASS(mca_base_pvar_t);
    CHECK_CLASS(ompi_communicator_t);
    CHECK_CLASS(ompi_datatype_t);
    CHECK_CLASS(ompi_group_t);
    CHECK_CLASS(ompi_op_t);
    CHECK_CLASS(ompi_request_t);
    CHECK_CLASS(ompi_win_t);
    return NULL;
}

static const char *check_communicator(ompi_communicator_t *comm)
{
    CHECK(ompi_group_size(MPI_GROUP_EMPTY) == 0 &&
              ompi_group_rank(MPI_GROUP_EMPTY) == MPI_UNDEFINED,
          "the fields of a group");
    MPI_Group group;
    ompi_comm_group(comm, &group);
    bool same = group == comm->c_local_group && ompi_comm_rank(comm) == ompi_group_rank(group) &&
                ompi_comm_rank(comm) < ompi_group_size(group);
    ompi_group_free(&group);
    CHECK(same, "the fields of a communicator");
    CHECK(!strcmp(MPI_ERRORS_RETURN->eh_name, "MPI_ERRORS_RETURN"), "the fields of a handler");
    CHECK(MPI_REQUEST_NULL->req_type == OMPI_REQUEST_NULL && REQUEST_COMPLETE(MPI_REQUEST_NULL) &&
              MPI_REQUEST_NULL->req_status.MPI_SOURCE == MPI_ANY_SOURCE,
          "the fields of a request");
    return NULL;
}

static bool has_flags(const ompi_datatype_t *type, unsigned mask, unsigned flags)
{
    return (type->super.flags & mask) == flags;
}

static const char *check_datatypes(void)
{
    const unsigned contig = OMPI_DATATYPE_FLAG_PREDEFINED | OPAL_DATATYPE_FLAG_NO_GAPS;
    CHECK(!strcmp(MPI_DOUBLE->name, "MPI_DOUBLE") && MPI_DOUBLE->super.size == sizeof(double) &&
              MPI_DOUBLE->super.ub == sizeof(double) && MPI_DOUBLE->super.desc.used == 1 &&
              opal_pointer_array_get_item(&ompi_datatype_f_to_c_table,
                                          MPI_DOUBLE->d_f_to_c_index) == MPI_DOUBLE,
          "the fields of a datatype");
    CHECK(has_flags(MPI_DOUBLE, contig | OMPI_DATATYPE_FLAG_DATA_TYPE,
                    contig | OMPI_DATATYPE_FLAG_DATA_FLOAT) &&
              has_flags(MPI_C_FLOAT_COMPLEX, OMPI_DATATYPE_FLAG_DATA_TYPE,
                        OMPI_DATATYPE_FLAG_DATA_COMPLEX),
          "the flags of datatypes");
    CHECK(MPI_SHORT_INT->id == OMPI_DATATYPE_MPI_SHORT_INT &&
              MPI_2INT->id == OMPI_DATATYPE_MPI_2INT &&
              MPI_LONG_DOUBLE_INT->id == OMPI_DATATYPE_MPI_LONG_DOUBLE_INT &&
              MPI_INT8_T->super.desc.desc->elem.common.type == OPAL_DATATYPE_INT1 &&
              MPI_UINT8_T->super.desc.desc->elem.common.type == OPAL_DATATYPE_UINT1 &&
              MPI_C_BOOL->super.desc.desc->elem.common.type == OPAL_DATATYPE_BOOL,
          "the numbers of datatypes");
    const ddt_elem_desc_t *element = &MPI_DOUBLE->super.desc.desc->elem;
    CHECK(element->count == 1 && element->blocklen == 1 && element->extent == sizeof(double),
          "the description of a datatype");
    CHECK(MPI_SUM->o_f_to_c_index == OMPI_OP_BASE_FORTRAN_SUM &&
              MPI_NO_OP->o_f_to_c_index == OMPI_OP_BASE_FORTRAN_NO_OP,
          "the numbers of operations");
    return NULL;
}

static bool judge(const char *version, const char *misfit)
{
    if (misfit)
        rx_print("this plug-in was built for another Open MPI (%d.%d.%d) than the %s that loaded "
                 "it, and steps aside: they differ in %s. Build it again with this installation's "
                 "mpicc, and with its own source if it has no internal headers.",
                 OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION, version, misfit);
    return !misfit;
}

static char version[8192]; /* MPI_MAX_LIBRARY_VERSION_STRING of the standard ABI */

bool rx_abi_matches(void)
{
    int length;
    PMPI_Get_library_version(version, &length);
    version[strcspn(version, ",")] = '\0';
    const char *misfit = check_series(version);
    return judge(version, misfit ? misfit : check_classes());
}

bool rx_abi_objects_match(ompi_communicator_t *comm)
{
    static _Atomic enum {
        UNKNOWN,
        FITS,
        DIFFERS
    } verdict;
    if (verdict == UNKNOWN) {
        const char *misfit = check_communicator(comm);
        misfit = misfit ? misfit : check_datatypes();
        verdict = judge(version, misfit || rx_abi_btls_match() ? misfit : "the fields of a BTL")
                      ? FITS
                      : DIFFERS;
    }
    return verdict == FITS;
}
