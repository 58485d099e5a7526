/* Reading a scenario's keys, with one check each. */
#ifndef PVMLB_SIM_READER_H
#define PVMLB_SIM_READER_H

#include "config/tree.h"

/* After the first fault, everything reads as its default. */
struct reader {
    const char *path;
    struct error *error;
    bool failed;
    int host_count;
    int task_count;
    size_t change_count;
};

struct bounds {
    double least;
    double most;
    bool whole;
};

void reader_fail(struct reader *reader, const config_setting_t *entry, const char *cause);
/* By its name in any case. GROUP may be NULL. */
const config_setting_t *reader_member(const config_setting_t *group, const char *name);
void reader_check_keys(struct reader *reader, const config_setting_t *group, const char *const *keys);
double reader_number_of(struct reader *reader, const config_setting_t *entry, const char *name,
                        struct bounds bounds);
double reader_number(struct reader *reader, const config_setting_t *group, const char *name,
                     double by_default, struct bounds bounds);
/* Of the file that ENTRY names, relative to the scenario. The caller frees it. */
char *reader_path(struct reader *reader, const config_setting_t *entry);

#endif
