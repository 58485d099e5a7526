/* What every part needs: error texts, memory, the time. */
#ifndef PVMLB_BASE_BASE_H
#define PVMLB_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A library describes a failure here; its caller decides where the text goes. */
struct error {
    char text[1024];
};

/* Always returns false, so that a function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These end the process when memory runs out, so the hook must not use them. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A copy of TEXT that is safe in JSON and on a terminal: control characters and broken UTF-8 become '?'. */
char *printable(const char *text);

/* Turns one at the start of TEXT into spaces. */
void blank_byte_order_mark(char *text);
/* A text file that a user wrote, less any byte-order mark and carriage returns, and ending with a line end.
 * NULL on failure. */
char *read_text_file(const char *path, size_t limit_bytes, struct error *error);

/* The position of NAME, in any case, in a list that ends with NULL; or -1. */
int choice_find(const char *const *choices, const char *name);
/* "a, b or c" */
char *choice_list(const char *const *choices);

double monotonic_s(void);

#endif
