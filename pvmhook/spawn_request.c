#include "pvmhook/spawn_request.h"

#include "pvmhook/hook.h"
#include "pvmhook/libpvm.h"
#include "wire/hook_protocol.h"

#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum { ADDED_VARIABLES = 4, DESTINATIONS = 6 };

static bool read_list(struct text_list *list, int most)
{
    int count = 0;
    if (libpvm.pvm_upkint(&count, 1, 1) < 0 || count < 0 || count > most)
        return false;
    list->items = calloc((size_t)count + ADDED_VARIABLES, sizeof *list->items);
    while (list->items && list->count < count && libpvm_read_text(&list->items[list->count]))
        list->count++;
    return list->items && list->count == count;
}

static bool read_fields(struct spawn_request *request, int bytes)
{
    bool read = libpvm_read_text(&request->file) && libpvm.pvm_upkint(&request->flags, 1, 1) >= 0 &&
                libpvm_read_text(&request->where) && libpvm.pvm_upkint(&request->count, 1, 1) >= 0 &&
                read_list(&request->arguments, bytes);
    /* One by one, as they were packed. */
    for (int i = 0; read && i < DESTINATIONS; i++)
        read = libpvm.pvm_upkint(&request->destinations[i], 1, 1) >= 0;
    return read && read_list(&request->environment, bytes) && request->count > 0;
}

bool spawn_request_read(struct spawn_request *request)
{
    *request = (struct spawn_request){0};
    struct reading reading;
    if (!libpvm_begin_reading(&reading))
        return false;
    bool read = read_fields(request, reading.bytes);
    libpvm_end_reading(&reading);
    return read;
}

/* pvmd sets the variables in order, so a later one wins. */
static bool add_variable(struct text_list *list, const char *name, const char *first, const char *last)
{
    if (asprintf(&list->items[list->count], "%s=%s%s%s", name, first ? first : "", first && last ? ":" : "",
                 last ? last : "") < 0)
        return false;
    list->count++;
    return true;
}

bool spawn_request_add_hook(struct spawn_request *request)
{
    static const char name[] = "LD_PRELOAD=";
    struct text_list *list = &request->environment;
    request->own_variables = list->count;
    const char *exported = NULL;
    for (int i = 0; i < list->count; i++)
        if (strncmp(list->items[i], name, strlen(name)) == 0)
            exported = list->items[i] + strlen(name);
    return (list_has(exported, hook_path()) || add_variable(list, "LD_PRELOAD", exported, hook_path())) &&
           add_variable(list, ENV_POLICY, getenv(ENV_POLICY), NULL) &&
           add_variable(list, ENV_BESIDE, getenv(ENV_BESIDE), NULL) &&
           add_variable(list, ENV_LACKING, getenv(ENV_LACKING), NULL);
}

static bool pack_number(int number)
{
    return libpvm.pvm_pkint(&number, 1, 1) >= 0;
}

static bool pack_list(const struct text_list *list)
{
    bool packed = pack_number(list->count);
    for (int i = 0; packed && i < list->count; i++)
        packed = libpvm.pvm_pkstr(list->items[i]) >= 0;
    return packed;
}

static bool may_lack_hook(const struct spawn_request *request)
{
    const char *lacking = getenv(ENV_LACKING);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)strcspn(request->where, ":"), request->where);
    return lacking && *lacking && (!spawn_request_names_a_host(request) || list_has(lacking, host));
}

bool spawn_request_names_a_host(const struct spawn_request *request)
{
    return (request->flags & (PvmTaskHost | PvmHostCompl)) == PvmTaskHost;
}

bool spawn_request_pack(const struct spawn_request *request)
{
    struct text_list environment = request->environment;
    if (may_lack_hook(request))
        environment.count = request->own_variables;
    bool packed = libpvm.pvm_setsbuf(libpvm.pvm_mkbuf(PvmDataFoo)) >= 0 &&
                  libpvm.pvm_pkstr(request->file) >= 0 && pack_number(request->flags) &&
                  libpvm.pvm_pkstr(request->where) >= 0 && pack_number(request->count) &&
                  pack_list(&request->arguments);
    for (int i = 0; packed && i < DESTINATIONS; i++)
        packed = pack_number(request->destinations[i]);
    return packed && pack_list(&environment);
}

static void free_list(struct text_list *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void spawn_request_free(struct spawn_request *request)
{
    free(request->file);
    free(request->where);
    free_list(&request->arguments);
    free_list(&request->environment);
}
