/* The hand-over of a task, as migrate/ does it, for the model checker spin. tests/run checks it.
 *
 * The original process is the task while that is at home, and otherwise its deputy. A move is out, onward or home.
 * At any moment a copy may be killed or its link cut, which drops whatever is on its way. A reset that is
 * mended shows here only as an image that home could not take.
 *
 * - A copy acts only by a call that the deputy serves, and each action must follow from the one before: so no
 *   two copies ever both have an effect, and none starts again from an old state.
 * - The task ends early only through a fault of the copy that had been committed, once that has run.
 * - Nobody waits for ever.
 *
 * With -DEAGER a restorer does not wait for the commit, and the check must fail. */

/* To foreign hosts; those home are not counted. Three take minutes and gigabytes. */
#ifndef MOVES
#define MOVES 2
#endif
#define ACTIONS 2
#define HOME 255

mtype = { IMAGE, READY, GO, RUNNING, CALL, RESULT, HALT, FROZEN, SEND_HOME, SEND_ONWARD, SENT, STAY };

/* For each move's restorer. The number is the task's state, or a restorer. */
chan to_copy[MOVES] = [3] of { mtype, byte };
chan to_deputy[MOVES] = [3] of { mtype, byte };
chan direct[MOVES] = [1] of { byte };
bool broken[MOVES];
bool faulted[MOVES]; /* after it had begun to run */
bool has_run[MOVES];

byte actions;
byte committed = HOME;

inline act(state)
{
    assert(state == actions);
    actions++
}

proctype copy(byte me)
{
    byte state, next;
    if
    :: to_copy[me] ? IMAGE, state
    :: direct[me] ? state
    :: broken[me] -> goto gone
    fi;
    to_deputy[me] ! READY, 0;
#ifdef EAGER
    atomic { state < ACTIONS -> act(state) };
#endif
    if
    :: to_copy[me] ? GO, _
    :: broken[me] -> goto gone
    fi;
    if
    :: atomic { !broken[me] -> has_run[me] = true; to_deputy[me] ! RUNNING, 0 }
    :: broken[me] -> goto gone
    fi;
end_running:
    do
    :: state < ACTIONS && !broken[me] ->
        to_deputy[me] ! CALL, state;
        if
        :: to_copy[me] ?? RESULT, _ -> state++
        :: broken[me] -> goto gone
        fi
    :: to_copy[me] ? HALT, _ ->
        to_deputy[me] ! FROZEN, 0;
        if
        :: to_copy[me] ? SEND_HOME, _ -> to_deputy[me] ! IMAGE, state
        :: to_copy[me] ? SEND_ONWARD, next ->
            if
            :: direct[next] ! state; to_deputy[me] ! SENT, true
            :: to_deputy[me] ! SENT, false
            fi
        :: broken[me] -> goto gone
        fi;
        if
        :: to_copy[me] ? STAY, _
        :: broken[me] -> goto gone
        fi
    :: broken[me] -> goto gone
    od;
gone:
    atomic {
        broken[me] = true;
        state = 0;
        next = 0;
        do
        :: to_copy[me] ? _, _
        :: empty(to_copy[me]) -> break
        od
    }
}

/* order_commit: any wait for a target may also time out. */
inline commit(target, done)
{
    done = false;
    if
    :: to_deputy[target] ? READY, _ ->
        to_copy[target] ! GO, 0;
        if
        :: to_deputy[target] ? RUNNING, _ -> done = true
        :: skip /* The copy may be running by now. */
        fi
    :: skip
    fi;
    if
    :: done -> committed = target
    :: else -> broken[target] = true
    fi
}

active proctype original()
{
    byte state, used, old;
    bool done, halting;
at_home:
    do
    :: state < ACTIONS -> act(state); state++
    :: used < MOVES ->
        run copy(used);
        to_copy[used] ! IMAGE, state;
        commit(used, done);
        used++;
        if
        :: done -> goto as_deputy
        :: else
        fi
    :: state == ACTIONS -> goto ended
    od;
as_deputy:
    do
    :: to_deputy[committed] ? CALL, state -> act(state); to_copy[committed] ! RESULT, 0
    :: !halting && !broken[committed] && empty(to_copy[committed]) -> halting = true; to_copy[committed] ! HALT, 0
    :: to_deputy[committed] ? FROZEN, _ ->
        halting = false;
        old = committed;
        done = false;
        if
        :: to_copy[old] ! SEND_HOME, 0;
            if
            :: to_deputy[old] ? IMAGE, state -> committed = HOME; broken[old] = true; goto at_home
            :: to_deputy[old] ? IMAGE, _ /* Home lacks the memory, or part of the image. */
            :: broken[old]
            fi
        :: used < MOVES ->
            run copy(used);
            to_copy[old] ! SEND_ONWARD, used;
            if
            :: to_deputy[old] ? SENT, true -> commit(used, done)
            :: to_deputy[old] ? SENT, false -> broken[used] = true
            :: broken[old] -> broken[used] = true
            fi;
            used++
        fi;
        if
        :: done -> broken[old] = true
        :: !done && !broken[old] -> to_copy[old] ! STAY, 0
        :: else
        fi
    :: broken[committed] -> assert(faulted[committed]); goto ended
    od;
ended:
    atomic {
        for (old : 0 .. MOVES - 1) {
            broken[old] = true
        }
    }
}

active [2] proctype fault()
{
    byte victim;
    atomic {
        select (victim : 0 .. MOVES - 1);
        broken[victim] = true;
        faulted[victim] = faulted[victim] || has_run[victim];
        victim = 0
    }
}
