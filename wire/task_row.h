/* A task in a listing. It travels as an array, since objects take too long for thousands of tasks. */
#ifndef PVMLB_WIRE_TASK_ROW_H
#define PVMLB_WIRE_TASK_ROW_H

enum task_column {
    COLUMN_TID,
    COLUMN_NAME,
    COLUMN_HOME, /* this and the next are numbers, until the dispatcher names them */
    COLUMN_HOST,
    COLUMN_MOVES,
    COLUMN_POLICY,
    COLUMN_BYTES,
    COLUMN_REASON,
    COLUMN_SPAWNED,
    COLUMN_MOVING,
    COLUMN_FAILURES,
    COLUMN_FAILURE, /* only if there has been one */
    TASK_COLUMNS
};

#endif
