#include "lbd/trainer.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

/* The thread's alone, from its start until it has been joined. */
static struct training training;
static pthread_t thread;
static bool is_running;

static void *train(void *unused)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(), 19);
    training_run(&training);
    return unused;
}

void trainer_tend(struct forecaster *forecaster)
{
    if (is_running && pthread_tryjoin_np(thread, NULL) == 0) {
        is_running = false;
        forecaster_adopt(forecaster, &training);
    }
    if (!is_running && forecaster_wants_training(forecaster, &training))
        is_running = pthread_create(&thread, NULL, train, NULL) == 0;
}
