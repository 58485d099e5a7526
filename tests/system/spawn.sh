# shellcheck shell=bash
# cluster: 60,60,60

# Which host gets a task is the one thing that may differ.
observe() {
    "$@" | sed 's/^node[0-9]/node/; s/\[t[0-9a-f]*\]//' | sort
}

as_in_stock() {
    equal "$(observe pvmlb run spawner "$@")" "$(observe spawner "$@")"
}

hosts_of() {
    sleep 0.1 # for the tasks of the last spawn to end
    pvmlb run "${@:4}" spawner spawn spawner "$1" "$2" "$3" | tally
}

test_flags_and_results_are_those_of_stock_pvm() {
    local architecture
    architecture=$(console conf | awk '$1 == "node1" { print $3 }')
    as_in_stock spawn spawner 0 '' 7
    matches "$(observe pvmlb run spawner spawn spawner 0 '' 7)" 'siblings=7 listed=1 context=1 .*\[two words\]\[\]'
    as_in_stock spawn spawner 0 ignored 1
    as_in_stock spawn spawner 0 :/usr/share 4
    as_in_stock spawn spawner 1 node2:/usr/share 2
    as_in_stock spawn spawner 1 nowhere 2
    as_in_stock spawn spawner 2 "$architecture" 4
    as_in_stock spawn spawner 2 VAX 2
    as_in_stock spawn spawner 32 '' 2
    as_in_stock spawn spawner 64 '' 4
    as_in_stock spawn missing 0 '' 1
    as_in_stock spawn missing 0 '' 5
    as_in_stock spawn spawner 0 '' 0
    as_in_stock catch spawner 0 '' 5
    EXPORTED='a b' PVM_EXPORT=EXPORTED as_in_stock spawn spawner 0 '' 3
}

test_where_limits_the_hosts() {
    await_idle_hosts
    equal "$(hosts_of 1 node3 3)" "node3=3"
    equal "$(hosts_of 1 . 2)" "node1=2"
    equal "$(hosts_of 3 node2 2)" "node2=2"
    await_idle_hosts
    equal "$(hosts_of 33 . 4)" "node2=2 node3=2"
    await_idle_hosts
    equal "$(PVMTASK=32 hosts_of 1 node2 4)" "node1=2 node3=2"
}

test_a_burst_is_spread() {
    await_idle_hosts
    equal "$(pvmlb run spawner burst 9 | tally)" "node1=3 node2=3 node3=3"
}

test_brief_tasks_leave_no_charge() {
    pvmlb start
    pvmlb run master1 >/dev/null
    pvmlb run spawner spawn spawner 33 node3 8 >/dev/null
    eventually status_is 'all(.hosts[]; .tasks == 0)'
    equal "$(hosts_of 0 '' 3)" "node1=1 node2=1 node3=1"
}

test_busy_hosts_are_avoided() {
    needs_quotas
    pvmlb start
    add_load node2 4
    eventually status_is '.hosts[1].forecast > 3.5'
    equal "$(hosts_of 0 '' 4)" "node1=2 node3=2"
    # cjd goes by the last sample alone, which may have caught the last spawn starting or ending.
    sleep 0.5
    eventually status_is 'all(.hosts[0, 2]; .tasks == 0 and .load < 0.2)'
    equal "$(hosts_of 0 '' 4 --policy cjd)" "node1=2 node3=2"
    equal "$(hosts_of 0 '' 6 --policy static)" "node1=2 node2=2 node3=2"
}

test_a_missing_file_fails_no_more_tasks_than_in_stock_pvm() {
    needs_quotas
    for host in node1 node2; do on $host cp "$STAGE/programs/spawner" worker; done
    equal "$(pvmlb run spawner spawn "$PWD/worker" 0 '' 3 | tally)" "error=1 node1=1 node2=1"
    add_load node1 3
    add_load node2 3
    eventually status_is '.hosts[0].forecast > 2.5 and .hosts[1].forecast > 2.5'
    matches "$(pvmlb run spawner spawn "$PWD/worker" 0 '' 2)" 'result 2'
}

test_spawns_go_ahead_without_a_daemon() {
    pvmlb start
    signal_on node1 STOP pvmlbd
    equal "$(LD_PRELOAD=$PARTS/libpvmhook.so spawner burst 6 | tally)" "node1=2 node2=2 node3=2"
    equal "$(LD_PRELOAD=$PARTS/libpvmhook.so on node2 spawner burst 3 | tally)" "node1=1 node2=1 node3=1"
    equal "$(hosts_of 0 '' 3)" "node1=1 node2=1 node3=1"
    for host in node2 node3; do signal_on $host STOP pvmlbd; done
    for host in node1 node2 node3; do signal_on $host KILL pvmlbd; done
    equal "$(LD_PRELOAD=$PARTS/libpvmhook.so spawner burst 3 | tally)" "node1=1 node2=1 node3=1"
}

test_a_host_without_pvmlb_runs_its_tasks_as_in_stock_pvm() {
    mount_on node3 -t tmpfs tmpfs "$(dirname "$(command -v pvmlb)")/.."
    exits 1 'node3: .*pvmlbd is missing; install the same pvmlb' pvmlb start
    status_is '[.hosts[].state == "absent"] == [false, false, true]'
    as_in_stock catch spawner 0 '' 6
    as_in_stock catch spawner 1 node3 1
    equal "$(pvmlb run spawner-archive catch spawner 0 '' 3 | grep -c preload)" 0
    pvmlb run spawner spawn spawner 0 '' 6 stop >output &
    eventually ps_is '[.[1:][] | select(.policy) | .home] | unique == ["node1", "node2"]'
}

test_every_kind_of_linking_runs() {
    for program in spawner-archive spawner-static spawner-sanitized; do
        equal "$(ASAN_OPTIONS=detect_leaks=0 pvmlb run $program spawn $program 0 '' 3 | tally)" "node1=1 node2=1 node3=1"
    done
}

test_children_of_a_linked_in_libpvm_are_known() {
    pvmlb run --policy cjd spawner-archive spawn spawner-archive 0 '' 3 stop >output &
    eventually ps_is 'length == 4 and all(.[]; .policy == "cjd")'
    equal "$(pvmlb ps --json | jq -r '.[1:][].tid' | xargs)" "$(console 'ps -a' | awk '/spawner-archive/ { print "t" $2 }' | sort | xargs)"
    touch stop
    wait $!
}

# cluster: 60,60,15

test_faster_hosts_get_more() {
    needs_quotas
    await_idle_hosts
    equal "$(hosts_of 0 '' 9)" "node1=4 node2=4 node3=1"
}

# cluster: --no-pvm 60

test_what_pvmd_preloads_is_kept() {
    printf '#!/bin/sh\ngrep -o "lib[a-z-]*.so$" /proc/$$/maps | sort -u | xargs >libraries\nexec spawner "$@"\n' >worker
    chmod +x worker
    LD_PRELOAD=$STAGE/programs/library-home.so console quit
    pvmlb run spawner spawn "$PWD/worker" 0 '' 1
    equal "$(cat libraries)" "libpvmhook.so library-home.so"
}
