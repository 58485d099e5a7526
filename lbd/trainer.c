#include "lbd/trainer.h"

#include "lbd/daemon.h"
#include "predict/store.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVING_PERIOD_S 300.0
#define WATCHING_PERIOD_S 1.0

/* The thread's alone, from its start until it has been joined. */
static struct training training;
static pthread_t thread;
static bool is_running;

static bool is_outdated; /* by a file that was loaded meanwhile */
static bool has_unsaved;
static char *path;
static struct stat known_file; /* as we last read or wrote it */
static char *notice;

const char *trainer_notice(void)
{
    return notice ? notice : "";
}

static void set_notice(const char *trouble, const char *outcome)
{
    free(notice);
    char *text = trouble ? format_text("%s; %s", trouble, outcome) : NULL;
    notice = text ? printable(text) : NULL;
    if (notice)
        log_line("%s", notice);
    free(text);
}

/* `pvmlb predict train` may write the file at any time. */
static void load_if_new(struct forecaster *forecaster)
{
    static struct knowledge knowledge;
    struct stat file;
    struct error error;
    path = path ? path : store_default_path();
    if (stat(path, &file) != 0 || (file.st_ino == known_file.st_ino &&
                                   memcmp(&file.st_mtim, &known_file.st_mtim, sizeof file.st_mtim) == 0))
        return;
    known_file = file;
    if (store_read(path, &knowledge, &error)) {
        forecaster_set_knowledge(forecaster, &knowledge);
        is_outdated = is_running;
        has_unsaved = false;
        set_notice(NULL, NULL);
        log_line("loaded the models learnt from %zu samples", knowledge.samples);
        return;
    }
    char *aside = format_text("%s.unusable", path);
    set_notice(error.text, rename(path, aside) == 0
                               ? "it is set aside as .unusable, and the models are being learnt anew"
                               : "the models are being learnt anew");
    free(aside);
}

static void save(struct forecaster *forecaster)
{
    struct error error;
    load_if_new(forecaster);
    if (!has_unsaved)
        return;
    has_unsaved = false;
    if (store_write(path, forecaster_knowledge(forecaster), &error))
        stat(path, &known_file);
    else
        log_line("%s; the models will be learnt anew at the next start", error.text);
}

static void *train(void *unused)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(), 19);
    training_run(&training);
    return unused;
}

static bool is_time(double *last_s, double period_s)
{
    if (monotonic_s() - *last_s < period_s)
        return false;
    *last_s = monotonic_s();
    return true;
}

void trainer_tend(struct forecaster *forecaster)
{
    static double watched_s = -INFINITY;
    static double saved_s = -INFINITY;
    if (is_time(&watched_s, WATCHING_PERIOD_S))
        load_if_new(forecaster);
    if (is_running && pthread_tryjoin_np(thread, NULL) == 0) {
        has_unsaved |= !is_outdated && forecaster_adopt(forecaster, &training);
        is_running = is_outdated = false;
    }
    if (has_unsaved && is_time(&saved_s, SAVING_PERIOD_S))
        save(forecaster);
    if (!is_running && forecaster_wants_training(forecaster, &training))
        is_running = pthread_create(&thread, NULL, train, NULL) == 0;
}

void trainer_finish(struct forecaster *forecaster)
{
    save(forecaster);
}
