#include "observe/profile/files.h"

#include <errno.h>

#include <ompi/mca/pml/pml.h>

#include "host/host.h"
#include "host/log.h"
#include "observe/output.h"

enum {
    CHUNK_BYTES = 1 << 20
};

/* A chunk that is not full is the last. */
static void send_text(rx_text text, MPI_Comm comm)
{
    for (size_t done = 0; done <= text.length; done += CHUNK_BYTES)
        MCA_PML_CALL(send(text.bytes + done, rx_min(text.length - done, CHUNK_BYTES), MPI_CHAR, 0,
                          0, MCA_PML_BASE_SEND_SYNCHRONOUS, comm));
}

static void receive_texts(FILE *file, MPI_Comm comm)
{
    static char chunk[CHUNK_BYTES];
    for (int rank = 1; rank < ompi_comm_size(comm); rank++) {
        for (size_t length = CHUNK_BYTES; length == CHUNK_BYTES;) {
            MPI_Status status = {0};
            MCA_PML_CALL(recv(chunk, CHUNK_BYTES, MPI_CHAR, rank, 0, comm, &status));
            length = status._ucount;
            if (file)
                (void)fwrite(chunk, 1, length, file);
        }
    }
}

static void write_file(const char *name, const char *suffix, const char *around[2], rx_text text,
                       MPI_Comm comm)
{
    if (comm && ompi_comm_rank(comm)) {
        send_text(text, comm);
        return;
    }
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s%s%s", name, comm || strstr(name, "%r") ? "" : ".%r",
                   suffix);
    FILE *file = rx_output_open(pattern, "we");
    if (file) {
        (void)fputs(around[0], file);
        (void)fwrite(text.bytes, 1, text.length, file);
    }
    if (comm)
        receive_texts(file, comm);
    bool failed = file && (fputs(around[1], file) < 0 || ferror(file));
    if (file && (fclose(file) || failed))
        rx_say("cannot write all of %.200s (%s). Make room there.", pattern, strerror(errno));
}

void rx_profile_write(const char *name, rx_text trace, rx_text summary, bool gathered)
{
    const char *json[] = {"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n",
                          "{\"ph\":\"M\",\"name\":\"rdmax " RDMAX_VERSION "\",\"pid\":1}]}\n"};
    const char *words[] = {"", ""};
    MPI_Comm comm = NULL;
    if (gathered)
        ompi_comm_split(MPI_COMM_WORLD, 0, 0, &comm, false); /* which copies no attributes */
    write_file(name, ".json", json, trace, comm);
    write_file(name, ".txt", words, summary, comm);
    if (comm)
        ompi_comm_free(&comm);
}
