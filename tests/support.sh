# shellcheck shell=bash
# Loaded before each system test, on node1. The working directory is one that only node1 has.
set -Eeuo pipefail
trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
export LC_ALL=C.UTF-8
cd "$CLUSTER_LOCAL"
RUNDIR=$PVM_TMP/pvmlb.$UID

# The test's own commands would count as load on node1, unless they keep off its core. Not before pvmd has
# started, which would inherit that.
if [[ -e $PVM_TMP/pvmd.$UID ]]; then
    taskset -pc "$(on switch sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)" $$ >/dev/null
fi

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

needs_quotas() {
    [[ $CLUSTER_MODE == quotas ]] || skip "CPU quotas need root"
}

needs_migration() {
    [[ -e $PARTS/pvmlb-restorer ]] || skip "this build cannot migrate"
}

equal() {
    [[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: got '$1', wanted '$2'"
}

matches() {
    [[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: '$1' does not match '$2'"
}

# exits STATUS PATTERN COMMAND...: the pattern is for standard error.
exits() {
    local status=0 errors
    errors=$("${@:3}" 2>&1 >/dev/null) || status=$?
    [[ $status == "$1" && $errors =~ $2 ]] || fail "line ${BASH_LINENO[0]}: status $status and '$errors', wanted $1 and '$2'"
}

eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null; do
        ((SECONDS < deadline)) || fail "$(cat "$RUNDIR/log" && pvmlb status && pvmlb ps)"$'\n'"line ${BASH_LINENO[0]}: never true: $*"
        sleep 0.05
    done
}

not() {
    ! "$@"
}

# jq takes long enough to count as load, so it runs outside the hosts.
jq() {
    on switch jq "$@"
}

# status_is FILTER, ps_is FILTER: whether jq finds it true.
status_is() {
    pvmlb status --json | jq -e "$1" >/dev/null
}

ps_is() {
    pvmlb ps --json | jq -e "$1" >/dev/null
}

await_idle_hosts() {
    pvmlb start
    eventually status_is 'all(.hosts[]; .tasks == 0 and .forecast < 0.2)'
}

console() {
    printf '%s\n' "$@" | pvm 2>&1
}

# pids_on HOST NAME: every host has its own process table, so these are all the test's own.
pids_on() {
    on "$1" pgrep -x "$2"
}

as_root_on() {
    on switch nsenter --mount --net --pid --uts --root --target "$(on switch pgrep -of "^on --serve $1")" "${@:2}"
}

mount_on() {
    as_root_on "$1" mount "${@:2}"
}

signal_on() {
    local pids
    mapfile -t pids < <(pids_on "$1" "$3")
    on "$1" kill "-$2" "${pids[@]}"
}

# add_load HOST COUNT [PREFIX...]: busy processes that are not PVM tasks.
add_load() {
    for ((i = 0; i < $2; i++)); do
        on "$1" "${@:3}" sh -c 'while :; do :; done' </dev/null >/dev/null 2>&1 &
    done
}

# Counts the lines of standard input by their first word: "node1=2 node3=1".
tally() {
    awk '/^(node|error)/ { count[$1]++ } END { for (key in count) print key "=" count[key] }' | sort | xargs
}

# start_task PROGRAM ARG...: runs it in the background with the policy idle. Sets JOB and TID.
start_task() {
    needs_migration
    pvmlb start
    pvmlb run --policy static "$@" >output 2>errors &
    JOB=$!
    eventually ps_is 'length > 0'
    TID=$(pvmlb ps --json | jq -r '.[0].tid')
}

finish_task() {
    touch stop
    wait "$JOB" || fail "the task ended with status $?: $(cat errors)"
    not grep FAILED errors
}

# step N: lets the program `steps` take its Nth action.
step() {
    touch "go.$1"
    eventually test -e "done.$1"
}

is_on() {
    equal "$(pvmlb ps --json | jq -r --arg tid "$TID" '.[] | select(.tid == $tid) | .host')" "$1"
}

keep_moving() {
    local answer
    until [[ -e enough ]]; do
        answer=$(pvmlb migrate "$1" "node$((RANDOM % 3 + 1))" 2>&1) || :
        echo "$answer" >>answers
        [[ $answer != *"no such task"* ]] || break
    done
}

# churn MOVES: moves every task without pause, each on its own, until there have been so many moves.
churn() {
    local -A movers=()
    local tid deadline=$((SECONDS + 60))
    : >answers
    while (($(grep -c 'moved to' answers || :) < $1)); do
        kill -0 "$JOB" 2>/dev/null || fail "the task ended early: $(cat errors)"
        ((SECONDS < deadline)) || fail "too few moves: $(cut -d' ' -f2- answers | sort | uniq -c | sort -rn | head -5)"
        for tid in $(pvmlb ps --noheader | cut -d' ' -f1); do
            [[ -n ${movers[$tid]:-} ]] || { keep_moving "$tid" & movers[$tid]=$!; }
        done
        sleep 0.03
    done
    touch enough
    wait "${movers[@]}"
    rm enough
}
