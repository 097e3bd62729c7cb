/* Comparisons that say what differed. */
#include "support.h"

#include <stdarg.h>
#include <string.h>

bool test_equal(const char *file, int line, const char *what, long long got, long long want)
{
    return got == want || test_fail(file, line, "%s is %lld, not %lld", what, got, want);
}

bool test_bytes(const char *file, int line, const char *what, const void *got, const void *want,
                size_t size)
{
    const unsigned char *a = got, *b = want;
    if (size == 0 || memcmp(a, b, size) == 0)
        return true;
    size_t i = 0;
    while (i < size - 1 && a[i] == b[i])
        i++;
    return test_fail(file, line, "byte %zu of %zu in %s is 0x%02x, not 0x%02x", i, size, what, a[i],
                     b[i]);
}

static uint64_t pattern_word(uint64_t seed, size_t index)
{
    uint64_t x = (seed * 0x100000001b3U + index + 1) * 0x9e3779b97f4a7c15U;
    return (x ^ (x >> 29)) | 0x0101010101010101U;
}

static size_t word_length(size_t offset, size_t size)
{
    return size - offset < 8 ? size - offset : 8;
}

void fill_pattern(void *buffer, size_t size, uint64_t seed)
{
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = pattern_word(seed, i / 8);
        memcpy((char *)buffer + i, &word, word_length(i, size));
    }
}

bool test_pattern(const char *file, int line, const char *what, const void *got, size_t size,
                  uint64_t seed)
{
    for (size_t i = 0; i < size; i += 8) {
        uint64_t want = pattern_word(seed, i / 8), word = want;
        memcpy(&word, (const char *)got + i, word_length(i, size));
        if (word != want)
            return test_fail(file, line, "at byte %zu of %zu, %s holds %016llx, not %016llx", i,
                             size, what, (unsigned long long)word, (unsigned long long)want);
    }
    return true;
}

int error_class(int code)
{
    int class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &class);
    return class;
}

bool test_class(const char *file, int line, const char *what, int code, int want)
{
    if (error_class(code) == want)
        return true;
    char got_text[MPI_MAX_ERROR_STRING], want_text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, got_text, &length);
    MPI_Error_string(want, want_text, &length);
    return test_fail(file, line, "%s gave \"%s\", not \"%s\"", what, got_text, want_text);
}

void read_info(MPI_Win win, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    MPI_Info info;
    int found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    MPI_Info_free(&info);
}

bool test_info(const char *file, int line, MPI_Win win, const char *key, const char *want)
{
    char value[MPI_MAX_INFO_VAL + 1] = "(absent)";
    read_info(win, key, value);
    return strcmp(value, want) == 0 ||
           test_fail(file, line, "info key %s is \"%s\", not \"%s\"", key, value, want);
}

MPI_Info info_of(const char *key, ...)
{
    MPI_Info info;
    MPI_Info_create(&info);
    va_list arguments;
    va_start(arguments, key);
    for (; key; key = va_arg(arguments, const char *))
        MPI_Info_set(info, key, va_arg(arguments, const char *));
    va_end(arguments);
    return info;
}
