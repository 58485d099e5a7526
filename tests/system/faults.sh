# shellcheck shell=bash
# cluster: 60,60,60

all_report() {
    status_is '[.hosts[].load | numbers] | length == 3' 2>/dev/null
}

has_new_daemon() {
    local pids
    pids=$(pids_on "$1" pvmlbd) && [[ $pids != "$2" && $pids != *$'\n'* ]] && all_report
}

# The task checks its own identity all the while, at home and away.
is_replaced_after() {
    local old
    echo 'thresholds = { lmin = 2; lmax = 5; };' >my.conf
    pvmlb start -c my.conf
    start_task process identity
    pvmlb migrate "$TID" node2
    for host in node2 node1; do
        old=$(pids_on $host pvmlbd)
        signal_on $host "$1" pvmlbd
        equal "$(LD_PRELOAD=$PARTS/libpvmhook.so spawner burst 3 | grep -c node)" 3
        eventually has_new_daemon $host "$old"
        is_on node2
    done
    status_is 'all(.hosts[]; .lmax == 5)'
    pvmlb migrate "$TID" node3
    finish_task
}

test_a_killed_daemon_or_dispatcher_is_replaced() {
    is_replaced_after KILL
}

test_a_stopped_daemon_or_dispatcher_is_replaced() {
    is_replaced_after STOP
}

test_a_daemon_that_is_told_to_end_stays_away_until_the_next_run() {
    pvmlb run --policy static spawner spawn spawner 0 '' 3 stop >output &
    eventually ps_is 'length == 4'
    signal_on node2 TERM pvmlbd
    sleep 2
    status_is '.hosts[1].state == "absent"'
    signal_on node1 TERM pvmlbd
    sleep 2
    not pids_on node1 pvmlbd
    on node3 pvmlb run true
    ps_is 'length == 4'
    touch stop
    wait $!
}

kill_daemons_at_random() {
    until [[ -e stop ]]; do
        sleep "0.$((RANDOM % 9 + 1))"
        signal_on "node$((RANDOM % 3 + 1))" KILL pvmlbd 2>/dev/null || :
        pvmlb start 2>/dev/null || :
    done
}

move_until() {
    local deadline=$((SECONDS + 60))
    : >answers
    while (($(grep -c 'moved to' answers) < $1)); do
        ((SECONDS < deadline)) || fail "too few moves: $(tail -3 answers)"
        pvmlb migrate "$TID" "node$((RANDOM % 3 + 1))" >>answers 2>&1 || :
    done
}

test_daemons_may_be_killed_in_the_middle_of_moves() {
    start_task process memory
    kill_daemons_at_random &
    move_until 300
    finish_task
}

test_a_host_that_is_cut_off_for_a_while_gets_no_tasks_and_loses_none() {
    start_task process identity
    pvmlb migrate "$TID" node2
    on switch ip link set node2 down
    eventually status_is '.hosts[1].state == "silent"'
    equal "$(pvmlb run spawner spawn spawner 0 '' 4 | grep siblings | grep -vc node2)" 4
    on switch ip link set node2 up
    eventually all_report
    pvmlb migrate "$TID" node3
    finish_task
}

# cluster: --no-pvm 60

test_neither_a_missing_home_nor_a_second_virtual_machine_is_an_obstacle() {
    HOME=/nonexistent pvmlb start
    PVM_VMID=second pvmlb start
    equal "$(pids_on node1 pvmlbd | wc -l)" 2
    PVM_VMID=second pvmlb drain node1
    status_is '.hosts[0].state != "drained"'
    matches "$(HOME=/nonexistent pvmlb run pvm-primes --limit 1e5)" '^9592 primes'
    matches "$(PVM_VMID=second pvmlb run pvm-primes --limit 1e5)" '^9592 primes'
}
