/* unit-tests [PATTERN]: runs the suites for which "unit NAME" matches. */
#include "tests/unit/unit.h"

#include "config/settings.h"

#include <ftw.h>
#include <regex.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

extern const struct suite channel_suite, config_suite, dispatcher_suite, place_suite, predict_suite,
    sense_suite, text_suite, network_suite, trace_suite, sim_suite, group_suite, availability_suite,
    standby_suite, fuzz_suite;

void write_file(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = format_text("%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
        free(folder);
    }
    FILE *file = must(fopen(path, "w"));
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' lacks '%s'", text, part);
}

struct hosts *make_hosts(void)
{
    return hosts_create(16, settings_default().tuning);
}

struct report make_report(double cpus, double speed, double outside)
{
    return (struct report){.power = {cpus, speed},
                           .kind = {1, 1, 1},
                           .rule = settings_default().thresholds,
                           .heartbeat_s = 1,
                           .free_bytes = 1e10,
                           .link_bytes_per_s = 400e6,
                           .outside = {outside, outside, outside}};
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int main(int argc, char **argv)
{
    const struct suite *suites[] = {&channel_suite, &config_suite, &dispatcher_suite, &place_suite,
                                    &predict_suite, &sense_suite,  &text_suite,       &network_suite,
                                    &trace_suite,   &sim_suite,    &group_suite,      &availability_suite,
                                    &standby_suite, &fuzz_suite};
    char folder[] = "/tmp/pvmlb-unit.XXXXXX";
    regex_t pattern;
    if (sodium_init() < 0 || !mkdtemp(folder) || chdir(folder) != 0 ||
        regcomp(&pattern, argc > 1 ? argv[1] : "", REG_EXTENDED) != 0)
        return 2;
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        char *name = format_text("unit %s", suites[i]->name);
        if (regexec(&pattern, name, 0, NULL, 0) == 0)
            failures += _cmocka_run_group_tests(name, suites[i]->tests, suites[i]->count, NULL, NULL);
        free(name);
    }
    regfree(&pattern);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures > 0;
}
