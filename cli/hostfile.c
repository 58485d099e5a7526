#include "cli/hostfile.h"

#include "wire/hook_protocol.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static void add_entry(struct hostfile *hostfile, const char *line, const char *defaults)
{
    int name_length = (int)strcspn(line, BLANKS);
    hostfile->entries[hostfile->count++] =
        format_text("%.*s %s %s", name_length, line, defaults, line + name_length);
}

bool hostfile_read(const char *path, struct hostfile *hostfile, struct error *error)
{
    *hostfile = (struct hostfile){.text = read_text_file(path, HOSTFILE_LIMIT_BYTES, error)};
    if (!hostfile->text)
        return false;
    hostfile->entries = allocate(MAX_HOSTS, sizeof *hostfile->entries);
    char *lines = must(strdup(hostfile->text));
    const char *defaults = "";
    bool fits = true;
    int number = 0;
    for (char *rest = lines, *line = NULL; fits && (line = strsep(&rest, "\n"));) {
        number++;
        line += strspn(line, BLANKS);
        if (*line == '*')
            defaults = line + 1;
        else if (*line && *line != '#' && *line != '&' && (fits = hostfile->count < MAX_HOSTS))
            add_entry(hostfile, line, defaults);
    }
    free(lines);
    return fits || error_set(error, "%s:%d: more hosts than PVM's limit of %d", path, number, MAX_HOSTS);
}

json_t *hostfile_by_name(const struct hostfile *hostfile)
{
    json_t *entries = json_object();
    for (int i = 0; i < hostfile->count; i++) {
        const char *name = hostfile->entries[i] + (*hostfile->entries[i] == '$');
        json_object_setn_new(entries, name, strcspn(name, " "), json_string(hostfile->entries[i]));
    }
    return entries;
}

void hostfile_free(struct hostfile *hostfile)
{
    for (int i = 0; i < hostfile->count; i++)
        free(hostfile->entries[i]);
    free(hostfile->entries);
    free(hostfile->text);
}
