/* Ending with a message, and making strings. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "exec.h"

void quit(int status, const char *pattern, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, pattern);
    (void)vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "rdmax-exec: %s\n", text);
    exit(status);
}

char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        quit(EXIT_OWN_FAILURE, "out of memory");
    return text;
}
