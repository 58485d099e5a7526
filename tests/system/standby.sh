# shellcheck shell=bash
# cluster: 60,60,60

# A sleeping host is cut off. SETTINGS go into the group standby, and MORE after it.
use_standby() {
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' 'echo "$*" >>~/power.log' '[ ! -e ~/"$1.$2.hangs" ] || exec sleep 99' 'exec on switch ip link set "$2" "$1"' >power
    chmod +x power
    echo "standby = { suspend = \"$PWD/power down\"; resume = \"$PWD/power up\"; period = 0.5; caution = 0; ${1:-} }; ${2:-}" >standby.conf
    pvmlb start -c standby.conf
}

are_asleep() {
    status_is "[.hosts[] | select(.state == \"asleep\") | .name] | sort | join(\" \") == \"$*\""
}

test_hosts_sleep_and_wake_and_the_answer_is_the_same() {
    local before
    before=$(pvm-primes --limit 1e6)
    use_standby
    eventually are_asleep node2 node3
    matches "$(console conf)" '1 host,'
    equal "$(sort power.log | xargs)" 'down node2 down node3'
    equal "$(pvmlb run --wake pvm-primes --limit 1e6 | cut -d, -f1,2)" "$(cut -d, -f1,2 <<<"$before")"
    eventually are_asleep node2 node3
    pvmlb stop
    matches "$(console conf)" '3 hosts'
}

test_demand_wakes_hosts_and_a_host_with_a_task_or_deputy_stays() {
    needs_migration
    use_standby
    eventually are_asleep node2 node3
    pvmlb run spawner spawn spawner 1 node2 1 stop >output &
    eventually ps_is 'length == 2 and .[1].host == "node2"'
    TID=$(pvmlb ps --json | jq -r '.[1].tid')
    pvmlb migrate "$TID" node1
    pvmlb pin "$TID"
    pvmlb run pvm-primes --limit 1e9 --tasks 3 &
    eventually are_asleep
    console "kill $(pvmlb ps --json | jq -r '.[] | select(.name == "pvm-primes") | .tid[1:]' | xargs)"
    eventually are_asleep node3
    sleep 5
    are_asleep node3
    touch stop
    eventually are_asleep node2 node3
    equal "$(grep siblings output | tally)" node2=1
}

test_a_host_stays_while_a_program_would_notice_its_loss() {
    echo 'standby = { suspend = "true"; resume = "true"; period = 3600; };' >patient.conf
    pvmlb run -c patient.conf spawner watch node2 &
    eventually test -e watching
    use_standby
    eventually are_asleep node3
    sleep 2
    are_asleep node3
    touch stop
    wait $!
    eventually are_asleep node2 node3
}

test_a_host_may_fall_asleep_before_its_daemon_can_say_so() {
    spoil_link node3 50 0
    use_standby '' 'hosts = { name = "node2"; standby = { exempt = true; }; };'
    eventually are_asleep node3
    use_standby
    eventually are_asleep node2 node3
}

test_a_host_that_has_slept_is_still_known_by_its_old_tid() {
    use_standby 'least_hosts = 3;'
    pvmlb run spawner watch-late node2 &
    eventually test -e listed
    use_standby
    eventually are_asleep node2 node3
    touch go
    wait $!
}

test_no_host_sleeps_beside_a_program_that_could_not_wake_it() {
    pvmlb run spawner-archive spawn spawner-archive 1 node1 1 stop >output &
    eventually ps_is 'length == 2'
    use_standby 'margin = 0;'
    sleep 3
    test ! -e power.log
    touch stop
    eventually are_asleep node2 node3
}

test_exempt_hosts_and_the_minimum_are_kept() {
    use_standby '' 'hosts = { name = "node3"; standby = { exempt = true; }; };'
    eventually are_asleep node2
    use_standby 'least_hosts = 3;'
    eventually are_asleep
    not grep node3 power.log
}

test_a_host_that_does_not_wake_is_marked_and_another_is_tried() {
    use_standby 'timeout = 1;'
    eventually are_asleep node2 node3
    touch up.node2.hangs
    use_standby 'timeout = 1; least_hosts = 2;'
    eventually status_is '[.hosts[] | [.name, .load != null]] | sort == [["node1", true], ["node2", false], ["node3", true]]'
    status_is '.hosts[] | select(.name == "node2") | .state == "failed" and (.notice | test("did not end within"))'
    signal_on node1 KILL pvmlbd
    pvmlb start -c standby.conf
    exits 1 'node2: it did not wake' pvmlb stop
}
