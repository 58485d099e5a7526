#include "config/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The length of the comment, string, word or other character at TEXT. 0 if it is never closed. */
static size_t token_length(const char *text)
{
    static const char word[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.";
    if (*text == '#' || strncmp(text, "//", 2) == 0)
        return strcspn(text, "\n");
    if (strncmp(text, "/*", 2) == 0) {
        const char *end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : 0;
    }
    if (*text == '"') {
        size_t length = 1;
        while (text[length] && text[length] != '"')
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        return text[length] ? length + 1 : 0;
    }
    size_t length = strspn(text, word);
    return length ? length : 1;
}

/* libconfig 1.5 takes these silently for something else, or ends the process. */
static bool check_for_traps(const char *text, int *line, struct error *cause)
{
    enum { SAFE_DIGITS = 9 };
    bool follows_key = false;
    for (*line = 1; *text;) {
        size_t length = token_length(text);
        if (length == 0)
            return error_set(cause, "this %s is never closed", *text == '"' ? "string" : "comment");
        if (!isascii(*text))
            return error_set(
                cause, "outside quotes only ASCII is allowed; is there a no-break space or a curly quote?");
        if (*text == '@')
            return error_set(cause, "@include is not supported; put the settings in this file");
        if (isdigit((unsigned char)*text) && length > SAFE_DIGITS && !memchr(text, '.', length))
            return error_set(cause, "this number is too large");
        if (follows_key && isdigit((unsigned char)*text) && text[length] == ',' &&
            isdigit((unsigned char)text[length + 1]))
            return error_set(cause, "write numbers with a decimal point, not a comma");
        follows_key = strchr("=:", *text) || (follows_key && isspace((unsigned char)*text));
        for (; length > 0; length--)
            *line += *text++ == '\n';
    }
    return true;
}

json_t *tree_value(const config_setting_t *entry)
{
    switch (config_setting_type(entry)) {
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        return json_integer(config_setting_get_int64(entry));
    case CONFIG_TYPE_FLOAT:
        return json_real(config_setting_get_float(entry));
    case CONFIG_TYPE_BOOL:
        return json_boolean(config_setting_get_bool(entry));
    case CONFIG_TYPE_STRING:
        return json_string(config_setting_get_string(entry));
    default:
        return NULL;
    }
}

const config_setting_t *tree_item(const config_setting_t *list, int index)
{
    if (list && (config_setting_is_list(list) || config_setting_is_array(list)))
        return config_setting_get_elem(list, (unsigned)index);
    return index == 0 ? list : NULL;
}

bool tree_load(const char *path, const char *example, config_t *tree, struct error *error)
{
    char *text = read_text_file(path, TREE_LIMIT_BYTES, error);
    if (!text)
        return false;
    int line = 0;
    struct error cause;
    config_init(tree);
    bool loaded = check_for_traps(text, &line, &cause);
    if (loaded && !config_read_string(tree, text)) {
        line = config_error_line(tree);
        loaded = error_set(&cause, "%s; settings look like: %s", config_error_text(tree), example);
    }
    free(text);
    if (!loaded)
        config_destroy(tree);
    return loaded || error_set(error, "%s:%d: %s", path, line, cause.text);
}
