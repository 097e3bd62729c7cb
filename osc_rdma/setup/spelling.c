#include "setup/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/job.h"
#include "host/log.h"
#include "host/name.h"
#include "host/parameters.h"
#include "setup/settings.h"

enum {
    NAME_BYTES = 96,
    MOST_WARNINGS = 16,
    MOST_SLIPS = 3 /* between a name and the one that we offer for it */
};

/* The names that have had a warning. A launcher may copy a file's settings into the environment, so
 * a name can come twice. */
typedef struct {
    char names[MOST_WARNINGS][NAME_BYTES];
    int count;
} warnings;

/* The letters to add, drop or change to make one name of the other. */
static size_t slips(const char *typed, const char *known)
{
    size_t length = strlen(typed), row[NAME_BYTES];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (typed[i - 1] != *known);
            diagonal = row[i];
            row[i] = rx_min(changed, rx_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static const char *nearest_name(const char *typed, size_t *least)
{
    const char *best = NULL;
    *least = MOST_SLIPS + 1;
    for (size_t i = 0; rx_settings_name(i); i++) {
        size_t count = slips(typed, rx_settings_name(i));
        if (count < *least) {
            *least = count;
            best = rx_settings_name(i);
        }
    }
    return best;
}

static size_t prefix_length(const char *name)
{
    static const char *const prefixes[] = {"osc_" RX_OWN_NAME "_", "osc_" RX_COMPONENT_NAME "_"};
    for (size_t i = 0; i < RX_COUNT_OF(prefixes); i++) {
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return strlen(prefixes[i]);
    }
    return 0;
}

static bool is_new(warnings *given, const char *name)
{
    for (int i = 0; i < given->count; i++) {
        if (!strcmp(given->names[i], name))
            return false;
    }
    if (given->count == MOST_WARNINGS)
        return false;
    (void)snprintf(given->names[given->count++], NAME_BYTES, "%s", name);
    return true;
}

/* `setting` starts with a name. */
static void check(warnings *given, const char *setting, const char *source)
{
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(setting, "= \t\r\n"), setting);
    size_t prefix = prefix_length(name), distance = 0;
    const char *nearest = prefix ? nearest_name(name + prefix, &distance) : NULL;
    if (!distance || !is_new(given, name))
        return;
    if (nearest)
        rx_say("%s, set %s, is no parameter and is ignored. Did you mean %.*s%s?", name, source,
               (int)prefix, name, nearest);
    else
        rx_say("%s, set %s, is no parameter and is ignored. \"ompi_info --param osc %s --level 9\" "
               "lists them.",
               name, source, RX_COMPONENT_NAME);
}

static void check_file(warnings *given, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char source[512], *line = NULL;
    (void)snprintf(source, sizeof source, "in %s", path);
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        check(given, line + strspn(line, " \t"), source);
    free(line);
    (void)fclose(file);
}

static void check_files(warnings *given)
{
    char *paths = strdup(rx_parameter_text("mca_base_param_files", "")), *rest = paths;
    while (rest)
        check_file(given, strsep(&rest, ",:"));
    free(paths);
}

void rx_spelling_check(void)
{
    static const char prefix[] = "OMPI_MCA_";
    static bool done; /* each MPI session initialises us */
    if (done || rx_ompi_process() != 0)
        return;
    done = true;
    warnings given = {.count = 0};
    check_files(&given);
    for (char **variable = environ; *variable; variable++) {
        if (!strncmp(*variable, prefix, strlen(prefix)))
            check(&given, *variable + strlen(prefix), "by --mca or in the environment");
    }
}
