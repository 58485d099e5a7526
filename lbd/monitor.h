/* Samples this host, forecasts its load, and keeps the dispatcher informed. */
#ifndef PVMLB_LBD_MONITOR_H
#define PVMLB_LBD_MONITOR_H

#include "policy/node.h"
#include "wire/channel.h"

void monitor_start(void);
void monitor_finish(void);
void monitor_settings_changed(void);
/* Reports at once if the change matters. */
void monitor_tasks_changed(void);
/* Reports whether or not anything has changed. */
void monitor_report(void);

/* The fastest that is noted counts. */
void monitor_note_link(double bytes_per_s, double round_trip_s);

const struct node *monitor_node(void);
void monitor_make_offer(const double lmax[BALANCING_POLICIES], struct offer *offer);
/* The dispatcher asks what this host can spare. */
channel_handler monitor_ask;

#endif
