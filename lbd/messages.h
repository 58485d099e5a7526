/* The policy's structures as JSON. Reading refuses figures that no host could report. */
#ifndef PVMLB_LBD_MESSAGES_H
#define PVMLB_LBD_MESSAGES_H

#include "policy/group.h"

#include <jansson.h>
#include <netinet/in.h>

json_t *report_to_json(const struct report *report);
bool report_from_json(struct report *report, json_t *json);

json_t *offer_to_json(const struct offer *offer);
bool offer_from_json(struct offer *offer, json_t *json);

json_t *notice_to_json(const struct notice *notice);
bool notice_from_json(struct notice *notice, json_t *json);

/* From the text of ENV_POLICY. */
enum policy policy_as_asked(const char *text, enum policy otherwise, bool *is_dry);

/* From the members "address" and "port". */
bool address_from_json(struct sockaddr_in *address, const json_t *json);

/* A member of an object; 0 if it is missing. */
int message_int(const json_t *message, const char *key);
/* The same for text; "" if it is missing. */
const char *message_text(const json_t *message, const char *key);

#endif
