/* pvmlb config check, config show and reload. */
#include "cli/client.h"
#include "config/file.h"
#include "wire/control.h"

#include <stdlib.h>

static const char *named_file(const struct options *options)
{
    return config_named_file(options->count > 0 ? options->arguments[0] : options->given[OPTION_CONFIG]);
}

/* The daemons' own; or NULL. */
static json_t *fetch_configuration(struct error *error)
{
    json_t *answer = control_call("configure", json_object(), LISTING_PATIENCE_S, error);
    json_t *configuration = json_incref(json_object_get(answer, "settings"));
    json_decref(answer);
    return configuration;
}

int command_config_check(const struct options *options)
{
    struct error error;
    char *path = config_find_file(named_file(options));
    if (!path)
        return complain(EXIT_USAGE, "there is no configuration file in the usual places; name one");
    json_t *configuration = config_load(path, &error);
    /* Bare, as editors expect FILE:LINE: */
    char *text = printable(configuration ? path : error.text);
    fprintf(configuration ? stdout : stderr, "%s%s\n", text, configuration ? ": no faults" : "");
    json_decref(configuration);
    free(text);
    free(path);
    return !configuration;
}

int command_config_show(const struct options *options)
{
    struct error error;
    json_t *configuration = named_file(options) ? NULL : fetch_configuration(&error);
    configuration = configuration ? configuration : config_reload(NULL, named_file(options), &error);
    if (!configuration)
        return complain(1, "%s", error.text);
    json_t *full = configuration_in_full(configuration);
    if (options->given[OPTION_JSON])
        print_listing(full, NULL, NULL, 0, options);
    else
        config_print(full, stdout);
    json_decref(full);
    json_decref(configuration);
    return 0;
}

int command_reload(const struct options *options)
{
    struct error error;
    json_t *old = fetch_configuration(&error);
    if (!old)
        return complain(1, "%s", error.text);
    json_t *configuration = config_reload(old, named_file(options), &error);
    json_t *answer = configuration ? control_call("configure", json_pack("{s:o}", "settings", configuration),
                                                  LISTING_PATIENCE_S, &error)
                                   : NULL;
    json_t *silent = json_object_get(answer, "silent");
    complain_of_each(silent, "its daemon does not answer, and will get the settings when it does");
    int status =
        answer ? json_array_size(silent) > 0 : complain(1, "%s; the old settings stay in force", error.text);
    json_decref(answer);
    json_decref(old);
    return status;
}
