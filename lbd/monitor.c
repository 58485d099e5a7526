#include "lbd/monitor.h"

#include "lbd/daemon.h"
#include "lbd/descriptor.h"
#include "lbd/drain.h"
#include "lbd/messages.h"
#include "lbd/peers.h"
#include "lbd/presence.h"
#include "lbd/tasks.h"
#include "lbd/trainer.h"
#include "lbd/visits.h"
#include "policy/node.h"
#include "sense/runqueue.h"

#include <math.h>
#include <time.h>

/* Capacity, speed and memory change slowly. */
#define SURVEY_PERIOD_S 2.0

enum { SPEED_READINGS = 8 };

static struct node node;
static struct capacity capacity;
static struct runqueue *runqueue;
static struct forecaster *forecaster;
static struct event *sampling;
static size_t readings; /* of the speed */

static void send_report(void)
{
    const char *model = model_names[forecaster_choice(forecaster, self.settings.model)];
    if (self.uplink && self.has_cluster_key)
        channel_send(self.uplink, "report",
                     json_pack("{s:o,s:s,s:s*,s:s}", "report", report_to_json(&node.report), "model", model,
                               "drained", drain_reason(), "notice",
                               *trainer_notice() ? trainer_notice() : presence_notice()));
}

void monitor_tasks_changed(void)
{
    double now_s = monotonic_s();
    tasks_summarise(&node, now_s);
    if (node_should_report(&node, now_s))
        send_report();
    peers_review();
}

void monitor_report(void)
{
    node.reported_s = -INFINITY;
    monitor_tasks_changed();
}

static void survey(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    /* Interference only ever slows a reading, so the best recent one is the truest. */
    static double speeds[SPEED_READINGS];
    speeds[readings++ % SPEED_READINGS] = host_measure_speed();
    host_read_capacity(&capacity);
    node.report.power = (struct power){capacity.cpus, 0};
    for (size_t i = 0; i < SPEED_READINGS; i++)
        node.report.power.speed = fmax(node.report.power.speed, speeds[i]);
    node.report.free_bytes = host_free_memory_bytes();
}

static void record_outside_load(double load)
{
    forecaster_observe(forecaster, load);
    trainer_tend(forecaster);
    node_note_sample(&node, load, forecaster_forecast(forecaster, self.settings.model),
                     forecaster_outlook(forecaster, self.settings.model,
                                        node.tuning.outlook_s / node.tuning.period_s, capacity.cpus));
}

static void sample(int fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    /* The first reading is taken while daemons are starting, so the next ones follow soon. */
    if (readings < SPEED_READINGS)
        survey(-1, 0, NULL);
    tasks_rescan();
    double outside = runqueue_sample(runqueue, &capacity, tasks_own_process, NULL);
    tasks_sample(capacity.cpus, monotonic_s());
    visits_share_memory();
    record_outside_load(outside);
    presence_sample(outside, capacity.cpus);
    node.report.risk = presence_risk();
    monitor_tasks_changed();
}

/* The first report cannot wait for a period, and the processes that are starting us are not lasting load. */
static void take_first_sample(void)
{
    enum { GLANCES = 3, GLANCE_NS = 5000000 };
    double least = INFINITY;
    tasks_rescan();
    for (int i = 0; i < GLANCES && least > 0; i++) {
        nanosleep(&(struct timespec){0, i > 0 ? GLANCE_NS : 0}, NULL);
        least = fmin(least, runqueue_sample(runqueue, &capacity, tasks_own_process, NULL));
    }
    record_outside_load(least);
}

void monitor_start(void)
{
    runqueue = runqueue_create(self.pvmd_pid);
    forecaster = forecaster_create(
        (struct forecaster_settings){MODEL_AUTO, 1, self.settings.refit_error, (uint64_t)self.host});
    trainer_tend(forecaster);
    node_configure(&node, self.settings.tuning, self.settings.thresholds);
    node.report.kind = host_kind_detect();
    survey(-1, 0, NULL);
    take_first_sample();
    daemon_timer(SURVEY_PERIOD_S, EV_PERSIST, survey, NULL);
    sampling = daemon_timer(self.settings.tuning.period_s, EV_PERSIST, sample, NULL);
}

void monitor_settings_changed(void)
{
    struct timeval period = timeval_of(self.settings.tuning.period_s);
    event_add(sampling, &period);
    forecaster_set_refit_error(forecaster, self.settings.refit_error);
    node_configure(&node, self.settings.tuning, self.settings.thresholds);
    struct task *task = NULL;
    LIST_FOREACH (task, &tasks, link)
        task_configure(task);
    descriptor_send();
    monitor_tasks_changed();
}

void monitor_note_link(double bytes_per_s, double round_trip_s)
{
    if (bytes_per_s > node.report.link_bytes_per_s)
        node.report.round_trip_s = round_trip_s;
    node.report.link_bytes_per_s = fmax(node.report.link_bytes_per_s, bytes_per_s);
}

const struct node *monitor_node(void)
{
    return &node;
}

void monitor_finish(void)
{
    trainer_finish(forecaster);
}

void monitor_make_offer(const double lmax[BALANCING_POLICIES], struct offer *offer)
{
    struct task *task = NULL;
    double now_s = monotonic_s();
    tasks_summarise(&node, now_s);
    node_begin_offer(&node, lmax, offer);
    LIST_FOREACH (task, &tasks, link) {
        struct candidate candidate = task_as_candidate(task, now_s);
        if (candidate.policy != POLICY_STATIC) {
            candidate.image_bytes = task_image_bytes(task);
            offer_add(offer, &candidate);
        }
    }
}

void monitor_ask(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    double lmax[BALANCING_POLICIES];
    for (size_t policy = 0; policy < BALANCING_POLICIES; policy++) {
        json_t *value = json_array_get(json_object_get(message, "lmax"), policy);
        lmax[policy] = json_is_number(value) ? json_number_value(value) : INFINITY;
    }
    struct offer offer;
    monitor_make_offer(lmax, &offer);
    reply_send(reply, json_pack("{s:o,s:o}", "report", report_to_json(&node.report), "offer",
                                offer_to_json(&offer)));
}
