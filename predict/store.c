#include "predict/store.h"

#include "base/files.h"

#include <jansson.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "pvmlb-model"
/* Nine digits restore a float exactly. Jansson writes them the same in any locale. */
#define LAYOUT (JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(9))

char *store_default_path(void)
{
    return state_path("model", "json");
}

static json_t *checksum_of(const json_t *content)
{
    unsigned char digest[crypto_generichash_BYTES_MIN];
    char hex[2 * sizeof digest + 1];
    char *text = must(json_dumps(content, LAYOUT));
    crypto_generichash(digest, sizeof digest, (const unsigned char *)text, strlen(text), NULL, 0);
    free(text);
    return json_string(sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
}

/* Trailing zeros are left out. A model that has diverged is stored as having learnt nothing. */
static json_t *values_to_json(const struct parameters *parameters)
{
    size_t count = MOST_PARAMETERS;
    while (count > 0 && parameters->values[count - 1] == 0)
        count--;
    json_t *values = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(values, json_real(parameters->values[i])) != 0) {
            json_array_clear(values);
            break;
        }
    }
    return values;
}

static bool write_document(FILE *file, void *document)
{
    return json_dumpf(document, file, LAYOUT) == 0 && fputc('\n', file) != EOF;
}

bool store_write(const char *path, const struct knowledge *knowledge, struct error *error)
{
    json_t *models = json_object();
    for (enum model model = 0; model < MODEL_AUTO; model++)
        json_object_set_new(models, model_names[model], values_to_json(&knowledge->models[model]));
    json_t *document = json_pack("{s:s,s:i,s:I,s:o}", "format", FORMAT_NAME, "version", MODEL_FORMAT_VERSION,
                                 "samples", (json_int_t)knowledge->samples, "models", models);
    json_object_set_new(document, "checksum", checksum_of(document));
    bool written = file_replace(path, write_document, document, error);
    json_decref(document);
    return written;
}

static bool values_from_json(struct parameters *parameters, const json_t *values)
{
    if (json_array_size(values) > MOST_PARAMETERS)
        return false;
    for (size_t i = 0; i < json_array_size(values); i++) {
        double value = json_number_value(json_array_get(values, i));
        if (!json_is_number(json_array_get(values, i)) || fabs(value) > 1e38)
            return false;
        parameters->values[i] = (float)value;
    }
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *interpret(json_t *document, struct knowledge *knowledge)
{
    const char *format = NULL;
    int version = 0;
    if (json_unpack(document, "{s:s,s:i}", "format", &format, "version", &version) != 0 ||
        strcmp(format, FORMAT_NAME) != 0)
        return "it is not a model of pvmlb's";
    if (version != MODEL_FORMAT_VERSION)
        return "it is in the format of a later release";
    json_t *stated = json_incref(json_object_get(document, "checksum"));
    json_object_del(document, "checksum");
    json_t *actual = checksum_of(document);
    bool intact = json_equal(stated, actual);
    json_decref(stated);
    json_decref(actual);
    json_int_t samples = json_integer_value(json_object_get(document, "samples"));
    knowledge->samples = samples > 0 ? (size_t)samples : 0;
    for (enum model model = 0; intact && model < MODEL_AUTO; model++)
        intact = values_from_json(&knowledge->models[model],
                                  json_object_get(json_object_get(document, "models"), model_names[model]));
    return intact ? NULL : "it is damaged";
}

bool store_read(const char *path, struct knowledge *knowledge, struct error *error)
{
    char *text = read_text_file(path, MODEL_LIMIT_BYTES, error);
    if (!text)
        return false;
    struct knowledge read = {0};
    json_t *document = json_loads(text, 0, NULL);
    const char *fault = document ? interpret(document, &read) : "it is damaged, or is not a model";
    json_decref(document);
    free(text);
    if (fault)
        return error_set(error, "%s: %s", path, fault);
    *knowledge = read;
    return true;
}
