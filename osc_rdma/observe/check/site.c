#include "observe/check/site.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "observe/check/script.h"

enum {
    NAME_BYTES = 64,
    PATH_BYTES = 384
};

/* A return address, as any process that sees the same files can look it up. */
typedef struct {
    uint64_t offset;
    char symbol[NAME_BYTES], path[PATH_BYTES];
} frame;

/* A site as it travels, cut off after its last frame. A site in a script has no frames. */
typedef struct {
    rx_site key;
    uint64_t frame_count;
    char call[32], script[RX_SCRIPT_BYTES];
    frame frames[RX_STACK_FRAMES];
} record;

_Static_assert(sizeof(record) <= RX_LONGEST_CHECK_MESSAGE, "a site fits in one message");

typedef struct {
    record record;
    bool known_to[]; /* by process */
} entry;

static rx_map *sites; /* entries, by key */
static rx_map *calls; /* entries, by this process's own addresses */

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
static frame locate(uint64_t address)
{
    frame made = {.offset = address - 1};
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
    return made;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return rx_hash(seed, text, strlen(text));
}

static entry *make_entry(const rx_stack *stack, const char *script, const char *call)
{
    record made = {.key = hash_text(hash_text(0, call), script)};
    (void)snprintf(made.call, sizeof made.call, "%s", call);
    (void)snprintf(made.script, sizeof made.script, "%s", script);
    for (int i = 0; i < RX_STACK_FRAMES && stack->addresses[i]; i++) {
        frame *added = &made.frames[made.frame_count++];
        *added = locate(stack->addresses[i]);
        made.key = rx_hash(made.key, &added->offset, sizeof added->offset);
        made.key = hash_text(made.key, basename(added->path));
    }
    return enter(&made, sizeof made);
}

static rx_site find(const rx_stack *stack, const char *script, const char *call)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    uint64_t key = hash_text(rx_hash(0, (const void *)&call, sizeof call), script);
    for (int i = 0; i < RX_STACK_FRAMES; i++) {
        key = (key ^ stack->addresses[i]) * UINT64_C(0x9e3779b97f4a7c15);
        key ^= key >> 32;
    }
    entry *known = rx_map_get(calls, key);
    if (!known)
        rx_map_set(&calls, key, known = make_entry(stack, script, call));
    return known->record.key;
}

rx_site rx_site_here(const char *call)
{
    const char *script = rx_script_place();
    rx_stack stack = *script ? (rx_stack){0} : rx_caller();
    return find(&stack, script, call);
}

rx_site rx_site_of(const rx_stack *stack, const char *what)
{
    return find(stack, "", what);
}

void rx_site_send(rx_site site, int process)
{
    entry *known = rx_map_get(sites, site);
    if (known->known_to[process])
        return;
    known->known_to[process] = true;
    rx_check_message_write(process, RX_CHECK_MESSAGE_SITE, &known->record, offsetof(record, frames),
                           known->record.frames, known->record.frame_count * sizeof(frame));
}

void rx_site_read(int source, const void *payload, size_t length)
{
    (void)source;
    enter(payload, length);
}

/* Reads a whole line, however long, and keeps what fits of it before the first of `ends`. */
static void read_line(FILE *answer, const char *ends, char kept[NAME_BYTES])
{
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, answer) > 0 && !strchr(line, '?'))
        (void)snprintf(kept, NAME_BYTES, "%.*s", (int)strcspn(line, ends), line);
    free(line);
}

/* `function` and `line` stay empty unless the file has them. A C++ function loses its
 * parameters. */
static void ask_addr2line(const frame *place, char function[NAME_BYTES], char line[NAME_BYTES])
{
    char command[PATH_BYTES + 96];
    *function = *line = '\0';
    (void)snprintf(command, sizeof command,
                   "LD_PRELOAD= addr2line -Cfse '%s' %#" PRIx64 " 2>/dev/null", place->path,
                   place->offset);
    // NOLINTNEXTLINE(cert-env33-c): the path is quoted, and has no quote
    FILE *answer = strchr(place->path, '\'') ? NULL : popen(command, "re");
    if (!answer)
        return;
    read_line(answer, "(\n", function);
    read_line(answer, " \n", line);
    (void)pclose(answer);
}

static void write_frame(FILE *text, const frame *place)
{
    char function[NAME_BYTES], line[NAME_BYTES];
    ask_addr2line(place, function, line);
    /* In a stripped file, addr2line gives the nearest exported symbol, however far it is. */
    bool is_guess = !*line && (*place->symbol || dlsym(RTLD_DEFAULT, function));
    const char *symbol = is_guess ? place->symbol : function;
    if (*line)
        (void)fputs(line, text);
    else
        (void)fprintf(text, "%.50s+%#" PRIx64, basename(place->path), place->offset);
    if (*symbol)
        (void)fprintf(text, " (%s)", symbol);
}

rx_site_text rx_site_describe(rx_site site, int rank)
{
    const record *known = rx_map_get(sites, site);
    rx_site_text made = {""};
    FILE *text = fmemopen(made.text, sizeof made.text - 1, "w");
    if (!text)
        rx_check_lacks_memory();
    (void)fprintf(text, "%s by rank %d at %s", known->call, rank, known->script);
    for (uint64_t i = 0; i < known->frame_count; i++) {
        (void)fputs(i ? ", from " : "", text);
        write_frame(text, &known->frames[i]);
    }
    (void)fclose(text);
    return made;
}

void rx_sites_forget(void)
{
    rx_map_clear(&sites, free);
    rx_callers_forget();
    rx_map_clear(&calls, NULL);
}
