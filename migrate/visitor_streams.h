/* The visitor's half of streams.h. */
#ifndef PVMLB_MIGRATE_VISITOR_STREAMS_H
#define PVMLB_MIGRATE_VISITOR_STREAMS_H

#include "migrate/departure.h"
#include "migrate/link.h"

/* Answers libpvm's select, read or write. RESULT_NEEDS_HOME for a call that is not one of those. */
long visitor_streams_answer(long number, const long arguments[6]);

/* The same, for the hook to call directly; it never waits for the deputy. Ticks leave it undisturbed, and a
 * visitor gets signals only at a tick or a trap. In a process that has no previews it answers nothing. */
stream_shortcut visitor_streams_shortcut;

void visitor_streams_receive(struct message message);
/* Sends what was written and is still held back, and says what has been read. */
void visitor_streams_flush(void);
/* Queues all that the deputy has yet to hear, and forgets the previews. Comes before any other request. */
void visitor_streams_settle(void);

#endif
