# shellcheck shell=bash
# Ways to upset a cluster, for the system tests and bench/soak. Loaded after support.sh.

# A daemon's short-lived helpers have its name, but no session of their own.
daemon_on() {
    on "$1" ps -C pvmlbd -o pid=,sid=,stat= | awk '$1 == $2 && $3 !~ /Z/ { pid = $1 } END { if (!pid) exit 1; print pid }'
}

all_report() {
    status_is '.hosts != [] and all(.hosts[]; .load != null)' 2>/dev/null
}

# meddle HOST PID ARG...: returns once tests/programs/meddler.c is watching. Sets NEWS, from which its news is read.
meddle() {
    rm -f "$CLUSTER_DIR/release"
    exec {NEWS}< <(as_root_on "$1" meddler "$CLUSTER_DIR/release" "${@:2}")
    read -ru "$NEWS"
}

# Sets VICTIM, or fails if the meddler has ended before its step.
is_reached() {
    read -ru "$NEWS" VICTIM
}

# Fails unless the last meddler has reached its step by now.
stop_meddling() {
    touch "$CLUSTER_DIR/release"
    VICTIM=$(cat <&"$NEWS")
    exec {NEWS}<&-
    [[ $VICTIM ]]
}

cut_off() {
    on switch ip link set "$1" nomaster
}

reconnect() {
    on switch ip link set "$1" master switch
}

# spoil_link HOST DELAY_MS LOSS_PERCENT: each way. Its traffic is recorded in $CLUSTER_DIR/HOST.traffic.
spoil_link() {
    as_root_on "$1" ip link set eth0 gso_max_segs 1
    printf '%s\n' "link add far-$1 type veth peer name near-$1" "link set near-$1 master switch up" "link set far-$1 up" \
        "link set $1 nomaster" | on switch ip -batch -
    on switch relay "$1" "far-$1" "$2" "$3" </dev/null >"$CLUSTER_DIR/$1.traffic" &
}

# start_ledger HOME MILLISECONDS: a `process ledger`, in a folder that all hosts share. Sets TID, and adds to LEDGERS.
LEDGERS=()
start_ledger() {
    needs_migration
    mkdir -p "$CLUSTER_DIR/ledgers"
    cd "$CLUSTER_DIR/ledgers" || return
    local before=(ledger.*) file
    on "$1" pvmlb run --policy static process ledger "$2" 2>>errors &
    LEDGERS+=($!)
    for TID in $(seq 3000 | sed 's/.*/none/'); do
        for file in ledger.*; do [[ " ${before[*]} " == *" $file "* ]] || TID=${file#ledger.}; done
        [[ $TID == none ]] || return 0
        sleep 0.01
    done
    fail "the task did not start: $(cat errors)"
}

runs_on() {
    local lines deadline=$((SECONDS + 60))
    lines=$(wc -l <"ledger.$1")
    until (($(wc -l <"ledger.$1") > lines)); do
        ((SECONDS < deadline)) || fail "line ${BASH_LINENO[0]}: $1 has stopped: $(cat errors)"
        sleep 0.01
    done
}

finish_ledgers() {
    touch stop
    for job in "${LEDGERS[@]}"; do wait "$job" || fail "a task ended with status $?: $(cat errors)"; done
}

# Whether each other host has just as many copies as `pvmlb ps` says that tasks are visiting it.
has_no_stray_copy() {
    for host; do
        [[ $({ pids_on "$host" 'process|pvmlb-restorer' || :; } | wc -l) == "$(pvmlb ps --json |
            jq --arg host "$host" '[.[] | if .home == $host then 1 elif .host == $host then 2 else 0 end] | add // 0')" ]] || return
    done
}

# Whether PVM has no task but the one that asks.
is_alone() {
    [[ $(spawner count) == 1 ]]
}

# as_other_on HOST COMMAND...: as a second ordinary user.
as_other_on() {
    as_root_on "$1" setpriv --reuid 1 --regid 1 --clear-groups env HOME=/nonexistent "${@:2}"
}
