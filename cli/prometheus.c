#include "cli/client.h"

#include <string.h>

static void introduce(const char *name, const char *type, const char *help)
{
    printf("# HELP pvmlb_%s %s\n# TYPE pvmlb_%s %s\n", name, help, name, type);
}

/* Up to the end of the first label. */
static void begin_sample(const char *name, const char *label, const char *value)
{
    printf("pvmlb_%s{%s=\"", name, label);
    for (; *value; value++)
        printf(strchr("\"\\", *value) ? "\\%c" : *value == '\n' ? "\\n" : "%c", *value);
    putchar('"');
}

void prometheus_print(const json_t *status)
{
    static const struct {
        const char *key;
        const char *name;
        const char *help;
    } gauges[] = {
        {"cpus", "host_cpus", "The lesser of the CPU quota and the allowed cores."},
        {"speed", "host_speed_ratio", "The speed of one CPU, relative to the fastest host's."},
        {"load", "host_load", "Runnable threads per CPU."},
        {"forecast", "host_forecast_load", "Runnable threads per CPU, as forecast."},
        {"lmin", "host_lmin", "The load below which the host is light."},
        {"lmax", "host_lmax", "The load above which the host is heavy."},
        {"tasks", "host_tasks", "Spawned tasks that run there."},
        {"free", "host_memory_free_bytes", "Memory that tasks could use."},
        {"link", "host_link_bytes_per_second", "The measured bandwidth to the master."},
        {"stability", "host_stability_ratio", "The stability of its forecast availability."},
    };
    static const char *const states[] = {"light",  "moderate",   "heavy",  "drained", "silent",
                                         "absent", "suspending", "asleep", "waking",  "failed"};
    static const char *const events[] = {"place", "move", "fail"};
    const json_t *hosts = json_object_get(status, "hosts");
    for (size_t gauge = 0; gauge < COUNT_OF(gauges); gauge++) {
        introduce(gauges[gauge].name, "gauge", gauges[gauge].help);
        for (size_t i = 0; i < json_array_size(hosts); i++) {
            const json_t *host = json_array_get(hosts, i);
            if (!json_is_number(json_object_get(host, gauges[gauge].key)))
                continue;
            begin_sample(gauges[gauge].name, "host", text_of(host, "name"));
            printf("} %.13g\n", number_of(host, gauges[gauge].key));
        }
    }
    introduce("host_state", "gauge", "1 for the state that the host is in.");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        for (size_t state = 0; state < COUNT_OF(states); state++) {
            begin_sample("host_state", "host", text_of(json_array_get(hosts, i), "name"));
            printf(",state=\"%s\"} %d\n", states[state],
                   strcmp(states[state], text_of(json_array_get(hosts, i), "state")) == 0);
        }
    }
    introduce("decisions_total", "counter", "Spawns placed, tasks moved, and moves that failed.");
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        begin_sample("decisions_total", "event", events[i]);
        printf("} %.0f\n", number_of(json_object_get(status, "events"), events[i]));
    }
}
