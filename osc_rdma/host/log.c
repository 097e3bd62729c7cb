#include "host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rx_say(const char *format, ...)
{
    char line[1024] = "rdmax: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length] = '\n';
    /* In one piece: fprintf splits a long line, and those of several ranks then mingle. */
    (void)fwrite(line, 1, length + 1, stderr);
}
