# shellcheck shell=bash
# cluster: 60,30,60

test_daemons_leave_the_virtual_machine() {
    pvmlb start
    pvmlb start
    equal "$(spawner count)" 1
    console reset
    status_is 'all(.hosts[]; .load != null)'
    for host in node1 node2 node3; do equal "$(pids_on $host pvmlbd | wc -l)" 1; done
}

test_daemons_end_with_pvmd_and_leave_nothing() {
    on node2 pvmlb start
    console halt || :
    for host in node1 node2 node3; do
        eventually not pids_on $host pvmlbd
        on $host test ! -e "$RUNDIR"
    done
}

test_the_tasks_that_start_daemons_are_not_listed() {
    pvmlb start
    signal_on node2 TERM pvmlbd
    eventually not all_report
    exec 8<"$RUNDIR"
    flock 8
    pvmlb start 8<&- &
    eventually eval 'console "ps -a" | grep pvmlbd'
    ps_is 'length == 0'
    flock -u 8
    wait $!
}

test_stop_from_any_host() {
    pvmlb start
    on node3 pvmlb stop
    for host in node1 node2 node3; do eventually not on $host test -e "$RUNDIR"; done
    equal "$(spawner count)" 1
    pvmlb start
    status_is 'all(.hosts[]; .load != null)'
}

test_capacity_and_outside_load_are_sensed() {
    needs_quotas
    pvmlb start
    status_is '[.hosts[].cpus] == [0.6, 0.3, 0.6]'
    add_load node2 3
    add_load node3 2 nice -n 19
    eventually status_is '.hosts[1] | .load == 3 and (.forecast - 3 | fabs) < 0.3 and .state == "heavy"'
    eventually status_is '.hosts[0].load == 0 and .hosts[0].state == "light" and .hosts[2].load < 0.1 and .hosts[2].load > 0'
    matches "$(pvmlb status)" $'^NAME +CPUS.*\nnode2 +0.30 .* heavy'
    equal "$(pvmlb status --noheader | wc -l)" 3
}

test_own_tasks_are_counted_once() {
    needs_quotas
    pvmlb run --policy static spawner spawn spawner 1 node2 2 stop >output &
    eventually ps_is '[.[] | select(.host == "node2")] | length == 2'
    sleep 1
    eventually status_is '.hosts[1] | .tasks == 2 and .load == 2 and .forecast == 2'
    touch stop
    wait $!
    eventually status_is '.hosts[1] | .tasks == 0 and .load == 0'
}

test_settings_reach_every_host() {
    mkdir -p .config/pvmlb
    echo 'policy = "cjd"; thresholds = { lmin = 2; lmax = 5; }; predictor = { model = "ga-bp"; };' >.config/pvmlb/pvmlb.conf
    pvmlb start
    status_is '.policy == "cjd" and all(.hosts[]; .lmin == 2 and .lmax == 5 and .model == "ga-bp")'
    echo 'predictor = { model = "last"; }; sampling = { period = 0.05; };' >other.conf
    pvmlb run -c other.conf true
    pvmlb run true
    eventually status_is '.policy == "cjd-hlp" and all(.hosts[]; .model == "last")'
}

test_periodic_load_is_learnt_and_kept_across_restarts() {
    needs_quotas
    echo 'sampling = { period = 0.04; };' >fast.conf
    pvmlb start -c fast.conf
    # Busy for three samples in six: no median or mean can foresee the changes.
    # shellcheck disable=SC2016
    on node3 bash -c 'while :; do ((${EPOCHREALTIME/./} / 120000 % 2)) || read -rt 0.01 -u 9; done 9<> <(:)' </dev/null >/dev/null 2>&1 &
    eventually status_is '.hosts[2].model | IN("ga-bp", "analog", "seasonal", "ar")'
    eventually on node3 test -e .local/state/pvmlb/model-node3.json
    pvmlb stop
    [[ $(on node3 cat .local/state/pvmlb/model-node3.json | jq '.models["ga-bp"] | length') -gt 217 ]]
    pvmlb start
    matches "$(on node3 cat "$RUNDIR/log")" 'loaded the models'
}

test_new_hosts_are_picked_up() {
    console 'delete node2 node3'
    pvmlb start
    console 'add node2'
    pvmlb run true
    status_is '[.hosts[] | select(.load) | .name] == ["node1", "node2"]'
    pvmlb run sh -c 'echo add node3 | pvm; spawner spawn spawner 0 "" 3' >output
    equal "$(grep siblings output | tally)" "node1=1 node2=1 node3=1"
    eventually status_is '[.hosts[].load | numbers] | length == 3'
}

test_names_stay_text() {
    local name=$'odd\e[31m"\xff\nname'
    cp "$STAGE/programs/steps" "$name"
    pvmlb run "./$name" &
    eventually ps_is '.[0].name == "odd?[31m\"??name"'
    equal "$(pvmlb ps --noheader | tr -d '[:print:]' | od -An -c | xargs)" n
    exits 1 'to a\?b: there is no such host' pvmlb migrate t40001 $'a\eb'
}
