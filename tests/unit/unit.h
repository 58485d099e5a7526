/* Each file of unit tests exports one table; main.c runs them all. */
#ifndef PVMLB_TESTS_UNIT_H
#define PVMLB_TESTS_UNIT_H

#include "base/base.h"
#include "policy/hosts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define SUITE(name, ...)                                                                                     \
    static const struct CMUnitTest name##_tests[] = {__VA_ARGS__};                                           \
    const struct suite name##_suite = {#name, name##_tests, COUNT_OF(name##_tests)}

struct suite {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
};

/* Writes a file, and its folders, under the temporary working directory. */
void write_file(const char *path, const char *text);
void assert_contains(const char *text, const char *part);

/* A cluster with the default settings and no host. */
struct hosts *make_hosts(void);
struct report make_report(double cpus, double speed, double outside);

#endif
