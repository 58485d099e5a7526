#include "base/base.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

void *must(void *allocated)
{
    if (!allocated) {
        fputs("pvmlb: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *allocate(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size));
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}

char *printable(const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    if (!text[plain])
        return must(strdup(text));
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    char *copy = must(strdup(text));
    for (char *at = copy; *at;) {
        wchar_t letter = 0;
        mbstate_t state = {0};
        size_t length = mbrtowc(&letter, at, MB_CUR_MAX, &state);
        if (length <= MB_CUR_MAX && iswprint((wint_t)letter))
            at += length;
        else
            *at++ = '?';
    }
    uselocale(previous);
    return copy;
}

void blank_byte_order_mark(char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (strncmp(text, mark, strlen(mark)) == 0)
        memset(text, ' ', strlen(mark));
}

char *read_text_file(const char *path, size_t limit_bytes, struct error *error)
{
    char *text = allocate(limit_bytes + 2, 1);
    FILE *file = fopen(path, "re");
    size_t bytes = file ? fread(text, 1, limit_bytes + 1, file) : 0;
    *error->text = '\0';
    if (!file || ferror(file))
        error_set(error, "%s: %s", path, strerror(errno));
    else if (bytes > limit_bytes)
        error_set(error, "%s: larger than the limit of %zu bytes", path, limit_bytes);
    else if (memchr(text, '\0', bytes))
        error_set(error, "%s:1: not plain text; save it as UTF-8", path);
    if (file)
        fclose(file);
    if (*error->text) {
        free(text);
        return NULL;
    }
    text[bytes] = '\n';
    blank_byte_order_mark(text);
    for (char *at = text; (at = strchr(at, '\r'));)
        *at = at[1] == '\n' ? ' ' : '\n';
    return text;
}

int choice_find(const char *const *choices, const char *name)
{
    for (int i = 0; name && choices[i]; i++)
        if (strcasecmp(choices[i], name) == 0)
            return i;
    return -1;
}

char *choice_list(const char *const *choices)
{
    char *list = format_text("\"%s\"", choices[0]);
    for (int i = 1; choices[i]; i++) {
        char *longer = format_text("%s%s \"%s\"", list, choices[i + 1] ? "," : " or", choices[i]);
        free(list);
        list = longer;
    }
    return list;
}

double monotonic_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
