/* The dispatcher's list of hosts and their daemons. */
#ifndef PVMLB_LBD_MEMBERS_H
#define PVMLB_LBD_MEMBERS_H

#include "base/base.h"
#include "policy/flights.h"
#include "policy/receivers.h"
#include "wire/channel.h"

struct member {
    char *name; /* NULL if PVM has no such host */
    struct channel *channel;
    int port;
    int group;     /* of the group policy, from 1 */
    char *notice;  /* for the user; NULL if there is none */
    char *drained; /* why; NULL unless it is */
    json_t *descriptor;
    int model;         /* that its forecasts come from at present */
    bool is_expected;  /* its daemon has been admitted, and has yet to join */
    bool start_failed; /* so only `pvmlb start` tries again */
    bool has_resigned; /* so only a command or a spawn starts another */
    bool is_pinged;
    double answered_s; /* a ping */
    bool is_stuck;     /* its host answers, but its daemon does not */
    struct key identity;
};

extern struct member members[MAX_HOSTS + 1];
extern struct hosts *cluster;

int member_number(const struct member *member);
/* "?" for a host that has gone. */
const char *member_name(int number);
/* 0 if there is none. */
int members_find(const char *name);
bool member_is_up(int number);

/* Asks every daemon, but perhaps the master's, and calls DONE with {"host number": answer or null}. */
void members_ask_all(const char *type, json_t *message, bool with_master, double patience_s,
                     channel_answered *done, void *context);

/* RECEIVERS starts out of date, and serves for one answer. */
enum host_state members_classify(struct receivers *receivers, const struct host *host, enum policy policy,
                                 struct thresholds *thresholds, double now_s);

/* Why a task of so many bytes, from HOME, cannot go to TARGET; or NULL. */
const char *members_obstacle(int home, int target, double image_bytes);

/* {"host", "name", "address", "port"} of TARGET, for ASKER. Both have a daemon. */
json_t *members_address(int target, int asker);

/* Tells the task's home to move it. ANSWERED gets the result of moves_order. False if it cannot. */
bool members_order_move(const struct move *move, channel_answered *answered, void *context,
                        struct error *error);

#endif
