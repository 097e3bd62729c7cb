#include "observe/check/site.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "observe/check/caller.h"

enum {
    NAME_BYTES = 128,
    PATH_BYTES = 1024
};

/* As it travels, up to the end of its path. */
typedef struct {
    rx_site key;
    uint64_t offset;
    char call[32], symbol[NAME_BYTES], path[PATH_BYTES];
} record;

typedef struct {
    record record;
    bool known_to[]; /* by process */
} entry;

static opal_hash_table_t *sites; /* entries, by key */
static opal_hash_table_t *calls; /* entries, by return address and call */

static entry *enter(const record *added, size_t length)
{
    entry *known = rx_map_get(sites, added->key);
    if (!known) {
        known = rx_check_allocate(sizeof *known + (size_t)rx_check.ranks);
        rx_map_set(&sites, added->key, memcpy(known, added, length));
    }
    return known;
}

/* The byte before a return address belongs to its call. */
static entry *locate(uint64_t address, const char *call)
{
    record made = {.offset = address - 1};
    Dl_info found;
    struct link_map *file = NULL;
    if (dladdr1(rx_pointer(address - 1), &found, (void **)&file, RTLD_DL_LINKMAP) && file) {
        made.offset -= file->l_addr;
        char *path = realpath(*file->l_name ? file->l_name : "/proc/self/exe", NULL);
        (void)snprintf(made.path, sizeof made.path, "%s", path ? path : found.dli_fname);
        (void)snprintf(made.symbol, sizeof made.symbol, "%s",
                       found.dli_sname ? found.dli_sname : "");
        free(path);
    }
    (void)snprintf(made.call, sizeof made.call, "%s", call);
    const char *name = basename(made.path);
    made.key = rx_hash(rx_hash(made.offset << 8, name, strlen(name)), call, strlen(call));
    return enter(&made, sizeof made);
}

rx_site rx_site_here(const char *call)
{
    uint64_t address = rx_caller();
    uint64_t key = rx_hash(address << 8, (const void *)&call, sizeof call);
    entry *known = rx_map_get(calls, key);
    if (!known)
        rx_map_set(&calls, key, known = locate(address, call));
    return known->record.key;
}

void rx_site_send(rx_site site, int process)
{
    entry *known = rx_map_get(sites, site);
    if (known->known_to[process])
        return;
    known->known_to[process] = true;
    rx_mail_write(process, RX_MAIL_SITE, &known->record, offsetof(record, path), known->record.path,
                  strlen(known->record.path) + 1);
}

void rx_site_read(int source, const void *letter, size_t length)
{
    (void)source;
    enter(letter, length);
}

/* Each stays empty unless the file has it. */
static void ask_addr2line(const record *site, char function[NAME_BYTES], char line[PATH_BYTES])
{
    char command[PATH_BYTES + 96];
    *function = *line = '\0';
    (void)snprintf(command, sizeof command,
                   "LD_PRELOAD= addr2line -Cfse '%s' %#" PRIx64 " 2>/dev/null", site->path,
                   site->offset);
    // NOLINTNEXTLINE(cert-env33-c): the path is quoted, and has no quote
    FILE *answer = strchr(site->path, '\'') ? NULL : popen(command, "re");
    if (!answer)
        return;
    if (fgets(function, NAME_BYTES, answer) && fgets(line, PATH_BYTES, answer))
        line[strchr(line, '?') ? 0 : strcspn(line, " \n")] = '\0';
    function[strcspn(function, "?\n")] = '\0';
    (void)pclose(answer);
}

rx_site_text rx_site_describe(rx_site site, int rank)
{
    const record *known = rx_map_get(sites, site);
    char function[NAME_BYTES], line[PATH_BYTES];
    ask_addr2line(known, function, line);
    /* In a stripped file, addr2line gives the nearest exported symbol, however far it is. */
    bool is_guess = !*line && (*known->symbol || dlsym(RTLD_DEFAULT, function));
    const char *symbol = is_guess ? known->symbol : function;
    if (!*line)
        (void)snprintf(line, sizeof line, "%.100s+%#" PRIx64, basename(known->path), known->offset);
    rx_site_text made;
    (void)snprintf(made.text, sizeof made.text,
                   *symbol ? "%s by rank %d at %.160s (%s)" : "%s by rank %d at %.160s%s",
                   known->call, rank, line, symbol);
    return made;
}

void rx_sites_forget(void)
{
    rx_map_clear(&sites, free);
    rx_callers_forget();
    rx_map_clear(&calls, NULL);
}
