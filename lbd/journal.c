#include "lbd/journal.h"

#include "lbd/daemon.h"

#include <stdlib.h>

static void pass_on(const char *type, json_t *message)
{
    if (self.uplink && self.has_cluster_key)
        channel_send(self.uplink, type, message);
    else
        json_decref(message);
}

void journal_record(json_t *entry)
{
    pass_on("record", entry);
}

void journal_event(const char *event, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    char *text = printable(note.text);
    log_line("%s", text);
    journal_record(json_pack("{s:s,s:s}", "event", event, "note", text));
    free(text);
}

void journal_whereabouts(int tid, const char *name, int host)
{
    pass_on("whereabouts",
            json_pack("{s:o,s:s,s:i}", "tid", json_sprintf("t%x", tid), "name", name, "host", host));
}
