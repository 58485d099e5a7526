# shellcheck shell=bash
# cluster: 60,60,60

test_a_task_really_runs_on_the_other_host() {
    start_task steps
    matches "$(pvmlb migrate "$TID" node2)" "^$TID moved to node2"
    ps_is '.[0] | .home == "node1" and .host == "node2" and .moves == 1 and .reason == null'
    eventually on node2 pgrep -r R -x steps
    matches "$(tr '\0' ' ' <"/proc/$JOB/cmdline")" '^steps'
    matches "$(on node3 pvmlb migrate "${TID#t}" NODE2)" 'already'
    pvmlb migrate "$TID" node3
    eventually not pids_on node2 steps
    pvmlb migrate "$TID" node1
    eventually not pids_on node3 steps
    exits 1 'no such host' pvmlb migrate "$TID" node9
    exits 1 'no such task' pvmlb migrate t80fff node1
    finish_task
}

test_calls_that_need_home_go_there_and_leave_again() {
    local actions=(system popen fork thread dlopen locale)
    start_task steps "${actions[@]}"
    for ((n = 1; n <= ${#actions[@]}; n++)); do
        pvmlb migrate "$TID" node2
        step $n
        is_on node1
    done
    pvmlb migrate "$TID" node3
    finish_task
}

test_chores_cost_no_trip() {
    start_task steps chores
    pvmlb migrate "$TID" node2
    step 1
    is_on node2
    finish_task
    equal "$(cat output) $(wc -l <log)" "chores done 1"
}

test_a_small_stack_is_enough() {
    start_task steps coroutine coroutine
    step 1
    pvmlb migrate "$TID" node2
    step 2
    is_on node2
    finish_task
}

test_a_task_that_enrols_again_is_listed_by_its_new_tid() {
    start_task steps enrol
    pvmlb migrate "$TID" node2
    step 1
    ps_is "[.[].tid] == [\"$(cat output)\"] and .[0].tid != \"$TID\""
    pvmlb migrate "$(cat output)" node3
    finish_task
}

test_a_direct_route_costs_no_trip() {
    start_task messages direct-on-cue node2
    eventually ps_is 'length == 2'
    pvmlb migrate "$TID" node3
    pvmlb migrate "$(pvmlb ps --json | jq -r '.[1].tid')" node3
    touch go
    # One connection is the deputy's link.
    eventually sh -c 'ss -tnp | grep -c messages | grep -qx 2'
    sleep 0.2
    ps_is 'all(.[]; .host == "node3" and .moves == 1)'
    finish_task
}

ends_away_with() {
    rm -f go.1
    start_task steps "$1"
    pvmlb migrate "$TID" node2
    if [[ $1 == nothing ]]; then kill "-$3" "$JOB"; else touch go.1; fi
    local status=0
    wait "$JOB" || status=$?
    equal "$1 $status" "$1 $2"
    eventually not pids_on node2 'steps|pvmlb-restorer'
}

test_a_moved_task_ends_as_it_would_at_home() {
    ends_away_with exit 7
    equal "$(cat output)" unflushed
    ends_away_with exec 0
    equal "$(cat output)" node1
    ends_away_with abort 134
    ends_away_with crash 139
    ends_away_with pipe 141
    ends_away_with nothing 143 TERM
    ends_away_with nothing 137 KILL
}

test_a_task_that_skips_pvm_exit_loses_no_message() {
    start_task messages last-words
    eventually ps_is 'length == 2'
    pvmlb migrate "$(pvmlb ps --json | jq -r '.[1].tid')" node2
    touch go
    finish_task
    equal "$(cat output)" 3000
}

test_its_own_libraries_travel() {
    cp "$STAGE/programs/library-home.so" library.so
    cp "$STAGE/programs/steps" program
    on node2 cp "$STAGE/programs/library-away.so" library.so
    sleep 3 # until the files are old enough to be compared, not just sent
    start_task ./program library library library
    step 1
    install "$STAGE/programs/spawner" program
    pvmlb migrate "$TID" node2
    step 2
    is_on node2
    pvmlb migrate "$TID" node1
    step 3
    finish_task
    equal "$(xargs <output)" "home home home"
}

test_untouched_memory_is_not_sent_nor_kept() {
    start_task steps take-memory
    step 1
    matches "$(pvmlb migrate "$TID" node2)" ': 1[78]\.[0-9] MB'
    matches "$(pvmlb migrate "$TID" node3)" ': 1[78]\.[0-9] MB'
    (($(awk '$1 == "VmRSS:" { print $2 }' "/proc/$JOB/status") < 4096))
    finish_task
}

test_a_task_near_its_memory_limit_moves_and_comes_home() {
    start_task steps take-memory
    step 1
    pvmlb migrate "$TID" node2
    pvmlb migrate "$TID" node1
    prlimit --pid "$JOB" --as="$(awk '$1 == "VmSize:" { printf "%.0f", ($2 + 8192) * 1024 }' "/proc/$JOB/status"):"
    for host in node2 node3 node1; do
        pvmlb migrate "$TID" $host
        eventually is_on $host
    done
    finish_task
}

is_refused() {
    exits 1 "$1" pvmlb migrate "$TID" node2
    eventually ps_is "any(.[]; .tid == \"$TID\" and .host == \"node1\" and (.reason // \"\" | test(\"$1\")))"
    matches "$(pvmlb why "$TID")" "cannot move: .*$1"
}

test_what_cannot_move_stays_and_says_why() {
    start_task steps share unshare profile keep-thread
    step 1
    is_refused 'shared mapping'
    step 2
    ps_is '.[0].reason == null'
    pvmlb migrate "$TID" node2
    step 3
    is_refused 'CPU time'
    step 4
    is_refused 'thread'
    finish_task
    not pids_on node2 pvmlb-restorer
}

test_a_fully_static_task_runs_on_and_says_why() {
    needs_migration
    pvmlb run spawner spawn spawner-static 1 node1 1 stop >output &
    eventually ps_is '.[1].name == "spawner-static"'
    TID=$(pvmlb ps --json | jq -r '.[1].tid')
    is_refused 'fully static'
    touch stop
    wait $!
}

test_a_host_with_other_cpu_features_is_refused() {
    grep -qw avx2 /proc/cpuinfo || skip "this CPU has no AVX2 to do without"
    printf '#!/bin/sh\nGLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 exec pvmd "$@"\n' >"$CLUSTER_DIR/bin/older-pvmd"
    chmod +x "$CLUSTER_DIR/bin/older-pvmd"
    console 'delete node2 node3'
    echo "node2 dx=$CLUSTER_DIR/bin/older-pvmd" >hosts
    eventually pvmlb start hosts
    start_task steps
    is_refused 'other CPU features'
    matches "$(pvmlb doctor || :)" 'node2: tasks cannot move between it and node1: .*CPU features'
    finish_task
}

test_a_host_with_too_little_memory_is_refused() {
    console 'delete node3'
    echo 'MemAvailable: 30000 kB' >"$CLUSTER_DIR/meminfo"
    mount_on node2 --bind "$CLUSTER_DIR/meminfo" /proc/meminfo
    start_task steps map-file
    step 1
    is_refused 'too little memory'
    finish_task
}

test_a_sleeping_task_is_left_asleep() {
    start_task steps sleep
    touch go.1
    eventually test -e asleep
    exits 1 'blocked' pvmlb migrate "$TID" node2
    finish_task
}

test_a_task_that_waits_in_pvm_moves() {
    start_task steps wait
    touch go.1
    eventually test -e asleep
    for host in node2 node3 node1 node2; do pvmlb migrate "$TID" $host; done
    pvmlb stop
    eventually not pids_on node2 steps
    finish_task
}

test_a_failed_move_leaves_the_task_where_it_was() {
    start_task steps
    pvmlb migrate "$TID" node2
    on node3 prlimit --pid "$(pids_on node3 pvmlbd)" --stack=1000000
    exits 1 'limit is lower' pvmlb migrate "$TID" node3
    is_on node2
    pvmlb migrate "$TID" node1
    exits 1 'limit is lower' pvmlb migrate "$TID" node3
    is_on node1
    finish_task
}

test_visitors_go_home_when_pvmlb_stops() {
    start_task process identity
    pvmlb migrate "$TID" node2
    equal "$(pvmlb stop 2>&1)" ""
    eventually not pids_on node2 process
    pvmlb start
    ps_is '.[0] | .host == "node1" and .moves == 2'
    finish_task
}

test_visitors_go_home_when_their_host_is_deleted() {
    start_task process identity
    pvmlb migrate "$TID" node2
    console 'delete node2'
    eventually ps_is '.[0].host == "node1"'
    eventually status_is '[.hosts[].name] == ["node1", "node3"]'
    finish_task
}

test_a_moved_task_needs_no_daemon() {
    start_task process identity
    pvmlb migrate "$TID" node2
    for host in node1 node2 node3; do signal_on $host KILL pvmlbd; done
    sleep 0.3
    pvmlb start
    is_on node2
    pvmlb migrate "$TID" node3
    finish_task
}

test_pvm_hears_of_a_visitor_that_is_killed() {
    start_task steps sleep
    pvmlb migrate "$TID" node2
    touch go.1
    eventually test -e asleep
    signal_on node2 KILL steps
    local status=0
    wait "$JOB" || status=$?
    equal "$status $(spawner count)" "137 1"
    [[ ! -e done.1 ]]
}

resources() {
    local pid
    for host in node1 node2 node3; do
        pid=$(pids_on $host pvmlbd)
        echo "$host $(on $host ls "/proc/$pid/fd" "$RUNDIR" | wc -l) $(pids_on $host 'steps|pvmlb.*' | wc -l)"
    done
    echo "task $(find "/proc/$JOB/fd" | wc -l) $(awk '$1 == "VmSize:" { print $2 }' "/proc/$JOB/status")"
}

resources_are() {
    [[ $(resources) == "$1" ]]
}

test_a_thousand_moves_leak_nothing() {
    start_task steps
    sleep 3 # until the daemons will keep copies of all its files
    for host in node2 node3 node1; do pvmlb migrate "$TID" $host; done
    sleep 0.5
    local before
    before=$(resources)
    for ((move = 1; move <= 1002; move++)); do pvmlb migrate "$TID" "node$((move % 3 + 1))" >/dev/null; done
    eventually resources_are "$before"
    ps_is '.[0].moves == 1005'
    finish_task
}
