/* This host's availability: keeps its history, forecasts from that, and drains it for its owner if so
 * configured. */
#ifndef PVMLB_LBD_PRESENCE_H
#define PVMLB_LBD_PRESENCE_H

#include "policy/policy.h"
#include "wire/channel.h"

/* To be called with each sample of the outside load. */
void presence_sample(double outside, double cpus);
struct risk presence_risk(void);
/* Of the available steps in the forecast for the coming day. NAN without enough history. */
double presence_stability(void);
/* What the user should know about the history, or "". */
const char *presence_notice(void);

/* Answers {"start", "zone", "states"}, the last with a digit for each step. */
channel_handler presence_history;

#endif
