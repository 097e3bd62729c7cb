#include "host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "host/process.h"

enum {
    LINE_BYTES = 4096
};

static void write_line(const char *format, va_list arguments, const char *speaker)
{
    char text[LINE_BYTES], line[LINE_BYTES + 2 * sizeof(rx_process_text)];
    (void)vsnprintf(text, sizeof text, format, arguments);
    int length = snprintf(line, sizeof line, speaker ? "rdmax: %s [%s]\n" : "rdmax: %s%s\n", text,
                          speaker ? speaker : "");
    /* The line is written in one piece. fprintf splits a long one, and those of several ranks then
     * mingle. */
    (void)fwrite(line, 1, (size_t)length, stderr);
}

void rx_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments, NULL);
    va_end(arguments);
}

/* The time is the wall clock's, so that the lines of several nodes can be sorted together. */
void rx_trace(const char *format, ...)
{
    char text[LINE_BYTES / 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    rx_print("trace: %lld.%06ld process %u %s", (long long)now.tv_sec, now.tv_nsec / 1000,
             OPAL_PROC_MY_NAME.vpid, text);
}

void rx_say(const char *format, ...)
{
    rx_process_text speaker = rx_describe_self();
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments, speaker.text);
    va_end(arguments);
}
