# shellcheck shell=bash
# Daemons, hosts and links that fail.
# cluster: 60,60,60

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

test_the_next_run_replaces_daemons_that_are_all_killed_or_stopped() {
    start_task process identity
    pvmlb migrate "$TID" node2
    for signal in STOP KILL; do
        for host in node1 node2 node3; do signal_on $host STOP pvmlbd; done
        for host in node1 node2 node3; do signal_on $host $signal pvmlbd; done
        on node3 pvmlb run true
        all_report
        is_on node2
    done
    finish_task
}

test_a_spawn_goes_ahead_whenever_a_daemon_fails() {
    for action in kill stop; do
        for host in node1 node2; do
            for step in 1 2 3 4; do
                eventually pvmlb start
                meddle $host "$(daemon_on $host)" self $step $action
                equal "$(LD_PRELOAD=$PARTS/libpvmhook.so on node2 spawner spawn spawner 0 '' 5 | grep -c siblings=5)" 5
                is_reached
                [[ $action == kill ]] || on $host kill -CONT "$VICTIM"
            done
        done
    done
}

test_a_launch_that_is_killed_is_tried_again() {
    pvmlb start
    signal_on node3 STOP pvmd
    signal_on node3 KILL pvmlbd
    eventually pgrep -f 'pvmlbd --extend'
    sleep 0.2
    kill -KILL "$(pgrep -f 'pvmlbd --extend')"
    signal_on node3 CONT pvmd
    eventually all_report
    eventually is_alone
}

test_the_largest_configuration_reaches_every_host_and_a_new_dispatcher() {
    awk 'BEGIN { print "hosts = ("
        for (i = 0; i < 1000; i++) printf "{ name = \"%0127d\"; thresholds = { lmax = 4; }; },\n", i
        print "{ name = \"node*\"; thresholds = { lmin = 2; lmax = 5; }; });" }' >large.conf
    pvmlb start -c large.conf
    signal_on node1 KILL pvmlbd
    eventually status_is '[.hosts[].lmax] == [5, 5, 5]' 2>/dev/null
}

test_a_host_that_fails_during_a_spawn_costs_no_task() {
    pvmlb start
    signal_on node3 STOP pvmd
    pvmlb run spawner spawn spawner 0 '' 6 >output &
    JOB=$!
    eventually pids_on node2 spawner
    signal_on node3 TERM pvmd
    signal_on node3 CONT pvmd
    wait "$JOB"
    equal "$(head -1 output) $(grep -c siblings=6 output)" "result 6 6"
}

works_over_a_bad_link() {
    spoil_link node2 "$1" "$2"
    eventually pvmlb start
    matches "$(pvmlb run pvm-primes --limit 3e6 --tasks 6)" '^216816 primes'
    start_ledger node1 10
    for host in node2 node3 node2 node1; do
        eventually pvmlb migrate "$TID" $host
        runs_on "$TID"
    done
    finish_ledgers
    (($(wc -c <"$CLUSTER_DIR/node2.traffic") > 4000000))
}

test_a_loss_of_5_percent_only_costs_time() {
    works_over_a_bad_link 0 5
}

test_a_delay_of_50_ms_only_costs_time() {
    works_over_a_bad_link 50 0
}

test_a_host_that_is_cut_off_for_a_while_gets_no_tasks_and_loses_none() {
    start_task process identity
    pvmlb migrate "$TID" node2
    cut_off node2
    eventually status_is '.hosts[1].state == "silent"'
    equal "$(pvmlb run spawner spawn spawner 0 '' 4 | grep siblings | grep -vc node2)" 4
    reconnect node2
    eventually all_report
    pvmlb migrate "$TID" node3
    finish_task
}
