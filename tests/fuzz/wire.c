/* What comes over a daemon's sockets: frames, and the requests in them. */
#include "tests/fuzz/targets.h"

#include "lbd/daemon.h"
#include "lbd/dispatch.h"
#include "lbd/messages.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void write_frame(int fd, const char *text, size_t bytes)
{
    uint32_t length = htonl((uint32_t)bytes);
    assert(write(fd, &length, sizeof length) == sizeof length && write(fd, text, bytes) == (ssize_t)bytes);
}

static void seed_frames(const char *path)
{
    static const char *const texts[] = {"{\"type\":\"echo\",\"id\":1,\"list\":[1.5,\"\\u00e9\",null]}",
                                        "{\"answers\":1}", "{\"type\":\"unknown\",\"id\":2}"};
    FILE *file = must(fopen(path, "w"));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        write_frame(fileno(file), texts[i], strlen(texts[i]));
    fclose(file);
}

static int served;

static void echo(struct channel *channel, json_t *message, struct reply *reply)
{
    (void)channel;
    served++;
    reply_send(reply, json_incref(message));
}

static bool find_secret(const struct key *identity, struct key *secret)
{
    *secret = key_random();
    return identity->bytes[0] % 2 == 0;
}

static int count_served(const char *path, __typeof__(channel_accept) *open_channel)
{
    static const struct channel_route routes[] = {{"echo", echo}, {0}};
    static const struct channel_role role = {.routes = routes, .find_secret = find_secret};
    struct fuzz_input *input = fuzz_input_read(path);
    struct event_base *events = must(event_base_new());
    int ends[2];
    fuzz_input_offer(input, ends);
    served = 0;
    open_channel(events, ends[0], &role);
    event_base_dispatch(events);
    event_base_free(events);
    close(ends[1]);
    return served;
}

static bool read_frames(const char *path)
{
    assert(count_served(path, channel_accept) == 0);
    return count_served(path, channel_open_local) > 0;
}

const struct fuzz_target fuzz_frames = {"frames", seed_frames, read_frames};

static void seed_requests(const char *path)
{
    static const char *const lines[] = {
        "{'type':'roster','id':1,'version':%d,'hosts':[{'host':1,'name':'a'},{'host':2,'name':'b'}]}",
        "{'type':'place','id':2,'policy':'?cjd','program':'p','tasks':5,'hosts':[1,2,-3]}",
        "{'type':'configure','id':3,'settings':{'group.size':4}}",
        "{'type':'record','event':'move','tid':'t40001'}",
        "{'type':'whereabouts','tid':'t40001','host':2}",
        "{'type':'describe','cpu':'x','programs':{}}",
        "{'type':'migrate','id':4,'tid':262145,'host':'a'}",
        "{'type':'why','id':5,'tid':262145}",
        "{'type':'log','id':6,'after':0,'most':2}",
        "{'type':'loads','id':7,'since':1e9}",
        "{'type':'wake','id':8,'name':'b','host':2}",
        "{'type':'sleep','id':9,'name':'b','tids':['40001']}",
        "{'type':'entries','id':10,'entries':{'b':'b sp=2'}}",
        "{'type':'admit','host':2,'failed':true}",
        "{'type':'drain','id':11,'host':'a'}",
        "{'type':'status','id':12}",
    };
    FILE *file = must(fopen(path, "w"));
    json_t *report = json_pack(
        "{s:s,s:s,s:o}", "type", "report", "model", "last", "report",
        report_to_json(&(struct report){.power = {2, 1}, .kind = {1, 1, 1}, .rule = {0.5, 1.5, true}}));
    json_dumpf(report, file, JSON_COMPACT);
    json_decref(report);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *line = format_text(lines[i], PROTOCOL_VERSION);
        for (char *quote = line; (quote = strchr(quote, '\''));)
            *quote = '"';
        fprintf(file, "\n%s", line);
        free(line);
    }
    fclose(file);
}

/* A real dispatcher, which lives on from one input to the next. It can run no helper and has no run folder.
 */
static int connect_to_dispatcher(void)
{
    static int fd;
    struct error error;
    if (fd)
        return fd;
    setenv("PVM_TMP", "/nonexistent", true);
    self = (struct daemon){MASTER_HOST, .daemon_path = "/nonexistent", .events = must(event_base_new())};
    json_t *configuration = json_object();
    daemon_configure(configuration, NULL, &error);
    json_decref(configuration);
    return fd = dispatch_start();
}

/* Each line is a message from the master's own daemon. */
static bool read_requests(const char *path)
{
    static char answers[1 << 16];
    int fd = connect_to_dispatcher();
    struct fuzz_input *input = fuzz_input_read(path);
    bool are_whole = true;
    for (char *rest = input->bytes, *line = NULL; (line = strsep(&rest, "\n"));) {
        json_t *message = json_loads(line, 0, NULL);
        are_whole &= json_is_object(message);
        if (json_is_object(message) && strcmp(message_text(message, "type"), "stop") != 0)
            write_frame(fd, line, strlen(line));
        json_decref(message);
    }
    ssize_t bytes = 0;
    do
        event_base_loop(self.events, EVLOOP_NONBLOCK);
    while ((bytes = recv(fd, answers, sizeof answers, MSG_DONTWAIT)) > 0);
    assert(bytes < 0);
    return are_whole;
}

const struct fuzz_target fuzz_requests = {"requests", seed_requests, read_requests};
