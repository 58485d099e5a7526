/* A host's record of its own use: a header, and then records of one size, each with a check.
 * A crash can spoil only the record that was being written. */
#ifndef PVMLB_TRACE_HISTORY_H
#define PVMLB_TRACE_HISTORY_H

#include "base/base.h"
#include "predict/timeline.h"

enum { HISTORY_FORMAT_VERSION = 1, HISTORY_LIMIT_BYTES = 512 << 20 };

struct record {
    int64_t time_s;
    double awake_s; /* since the host was booted, without any time suspended */
    double cpu;     /* the part of its CPUs that outside load has used since the record before */
    double free_mb; /* of memory, counting that of our tasks as free */
};

struct history_rule {
    double period_s;
    double days;          /* for which records are kept */
    double busy_cpu;      /* a host is available below this, */
    double least_free_mb; /* and with at least this */
};

enum presence record_label(const struct record *record, const struct history_rule *rule);

char *history_default_path(void);
/* Never touches a file that is not a history of this format. */
bool history_append(const char *path, const struct record *record, struct error *error);
/* Drops the records that are too old, once they make up a day. */
bool history_trim(const char *path, const struct history_rule *rule, int64_t now_s, struct error *error);

/* Up to the last record. Time without records is off, but unknown for as long as the host was awake. */
bool history_load(const char *path, const struct history_rule *rule, int64_t now_s, struct timeline *timeline,
                  struct error *error);

#endif
