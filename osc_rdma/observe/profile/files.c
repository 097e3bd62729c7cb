#include "observe/profile/files.h"

#include <errno.h>

#include "host/log.h"
#include "net/pml/pml.h"
#include "observe/output.h"
#include "observe/profile/costs.h"

enum {
    CHUNK_BYTES = 1 << 20
};

/* A chunk that is not full is the last. */
static void send_text(rx_text text, MPI_Comm comm)
{
    for (size_t done = 0; done <= text.length; done += CHUNK_BYTES)
        rx_pml_wait(rx_pml_send_matched(comm, 0, RX_TAG_OBSERVERS, text.bytes + done,
                                        rx_min(text.length - done, CHUNK_BYTES)));
}

/* Writes this process's text and then those of the others, if there is a communicator. Only its
 * first process has a file, and even that may have none. */
static void gather(FILE *file, rx_text text, MPI_Comm comm)
{
    static char chunk[CHUNK_BYTES];
    if (comm && ompi_comm_rank(comm)) {
        send_text(text, comm);
        return;
    }
    if (file)
        (void)fwrite(text.bytes, 1, text.length, file);
    for (int rank = 1; comm && rank < ompi_comm_size(comm); rank++) {
        for (size_t length = CHUNK_BYTES; length == CHUNK_BYTES;) {
            length = rx_pml_wait(rx_pml_receive(comm, rank, RX_TAG_OBSERVERS, chunk, CHUNK_BYTES));
            if (file)
                (void)fwrite(chunk, 1, length, file);
        }
    }
}

static void write_trace(FILE *file, const rx_profile_texts *texts, MPI_Comm comm)
{
    if (file)
        (void)fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", file);
    gather(file, texts->trace, comm);
    if (file)
        (void)fputs("{\"ph\":\"M\",\"name\":\"rdmax " RDMAX_VERSION "\",\"pid\":1}]}\n", file);
}

static void write_summary(FILE *file, const rx_profile_texts *texts, MPI_Comm comm)
{
    rx_text costs = {0};
    FILE *lines = file ? open_memstream(&costs.bytes, &costs.length) : NULL;
    gather(lines, texts->costs, comm);
    if (lines && !fclose(lines))
        rx_costs_summarise(file, costs.bytes);
    free(costs.bytes);
    gather(file, texts->windows, comm);
}

static void write_file(const char *name, const char *suffix, const rx_profile_texts *texts,
                       MPI_Comm comm, void (*write)(FILE *, const rx_profile_texts *, MPI_Comm))
{
    char pattern[PATH_MAX];
    (void)snprintf(pattern, sizeof pattern, "%s%s%s", name, comm || strstr(name, "%r") ? "" : ".%r",
                   suffix);
    FILE *file = comm && ompi_comm_rank(comm) ? NULL : rx_output_open(pattern, "we");
    write(file, texts, comm);
    bool failed = file && ferror(file);
    if (file && (fclose(file) || failed))
        rx_say("cannot write all of %.200s (%s). Make room there.", pattern, strerror(errno));
}

void rx_profile_write(const char *name, const rx_profile_texts *texts, bool gathered)
{
    MPI_Comm comm = NULL;
    if (gathered)
        ompi_comm_split(MPI_COMM_WORLD, 0, 0, &comm, false); /* which copies no attributes */
    write_file(name, ".json", texts, comm, write_trace);
    write_file(name, ".txt", texts, comm, write_summary);
    if (comm)
        ompi_comm_free(&comm);
}
