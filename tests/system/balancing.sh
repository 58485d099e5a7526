# shellcheck shell=bash
# cluster: 60,60,60

# Two tasks, each alone on its host, and then an owner who comes back to one of them.
disturb_job() {
    needs_quotas
    needs_migration
    await_idle_hosts
    pvmlb run "$@" spawner spawn spawner 33 node3 2 stop >output &
    JOB=$!
    eventually ps_is '[.[1:][].host] == ["node1", "node2"]'
    add_load node2 3
    eventually status_is '.hosts[1].load > 2.9'
}

test_a_task_leaves_a_host_that_turns_busy() {
    disturb_job
    eventually ps_is '.[2].host == "node3"'
    matches "$(cat "$RUNDIR/log")" 'moved t8[0-9a-f]+ from node2 to node3'
    sleep 2
    ps_is '[.[].moves] == [0, 0, 1]'
    # And comes back when things are the other way round.
    add_load node3 12
    add_load node1 12
    eventually ps_is '.[2].host == "node2"'
    touch stop
    wait "$JOB"
}

test_cjd_moves_too() {
    needs_quotas
    needs_migration
    pvmlb run --policy cjd spawner spawn spawner 1 node2 1 stop >output &
    add_load node2 3
    eventually ps_is 'length == 2 and .[1].policy == "cjd" and .[1].host != "node2"'
}

stays_put() {
    sleep 2
    ps_is 'all(.[]; .moves == 0)'
}

test_static_moves_nothing() {
    disturb_job --policy static
    stays_put
}

test_migration_can_be_disabled() {
    echo 'migration = { enabled = false; };' >still.conf
    disturb_job -c still.conf
    stays_put
    exits 1 'migration.enabled is false' pvmlb migrate "$(pvmlb ps --json | jq -r '.[2].tid')" node3
}

test_a_program_can_be_forbidden_to_move() {
    echo 'programs = ( { name = "spawn*"; migration = { enabled = false; }; } );' >still.conf
    disturb_job -c still.conf
    stays_put
    ps_is '.[2].reason | test("migration.enabled is false")'
}

test_a_pinned_task_stays_where_it_is() {
    needs_quotas
    needs_migration
    await_idle_hosts
    pvmlb run spawner spawn spawner 1 node2 1 stop >output &
    eventually ps_is 'length == 2'
    TID=$(pvmlb ps --json | jq -r '.[1].tid')
    pvmlb migrate "$TID" node3
    pvmlb pin "$TID"
    add_load node3 3
    sleep 2
    is_on node3
    exits 1 'it is pinned' pvmlb migrate "$TID" node1
    matches "$(pvmlb why "$TID")" 'cannot move: it is pinned.*node2 +it would run [2-4]\.[0-9]+ times as fast; the host is light.*node3 +it runs here; the host is heavy'
    pvmlb unpin "$TID"
    eventually ps_is '.[1].host != "node3"'
    exits 1 'no such task' pvmlb pin t80fff
}

test_fixed_thresholds_are_obeyed() {
    echo 'thresholds = { lmin = 1; lmax = 6; };' >tolerant.conf
    disturb_job -c tolerant.conf
    stays_put
    add_load node2 3
    eventually ps_is '.[2].host == "node3"'
}

test_tasks_on_a_named_host_are_spread() {
    needs_quotas
    needs_migration
    pvmlb run spawner-archive spawn spawner-archive 1 node2 3 stop >output &
    eventually ps_is '[.[1:][].host] | sort == ["node1", "node2", "node3"]'
    touch stop
    wait $!
}

test_a_group_balances_without_the_master() {
    needs_quotas
    needs_migration
    await_idle_hosts
    eventually status_is '[.hosts[].group] == [1, 1, 1]'
    pvmlb run --policy group spawner spawn spawner 1 node2 1 stop >output &
    JOB=$!
    eventually ps_is 'length == 2 and .[1].policy == "group"'
    signal_on node1 TERM pvmlbd
    add_load node2 3
    eventually on node2 grep 'moved t8[0-9a-f]* from node2 to node3' "$RUNDIR/log"
    add_load node3 12
    eventually on node3 grep 'moved t8[0-9a-f]* from node3 to node2' "$RUNDIR/log"
    not pids_on node1 pvmlbd
    touch stop
    wait "$JOB"
}

test_no_task_leaves_its_group() {
    needs_quotas
    needs_migration
    echo 'policy = "group"; hosts = { name = "node[12]"; group = { name = "lab"; }; };' >groups.conf
    pvmlb start -c groups.conf
    eventually status_is '[.hosts[].group] == [2, 2, 1]'
    pvmlb run spawner spawn spawner 1 node2 4 stop >output &
    eventually ps_is '[.[1:][].host] | sort == ["node1", "node1", "node2", "node2"]'
    sleep 1
    ps_is 'all(.[]; .host != "node3")'
}

test_tasks_take_turns() {
    needs_quotas
    needs_migration
    await_idle_hosts
    pvmlb run pvm-primes --limit 1e9 --tasks 4 &
    eventually grep 'for a turn' "$RUNDIR/log"
}

test_as_published_a_task_moves_when_a_host_turns_light() {
    needs_quotas
    needs_migration
    sed 's/period = 2/period = 0.2/' "$PARTS/../../share/pvmlb/paper.conf" >paper.conf
    add_load node1 2
    on node3 sh -c "while [ ! -e $CLUSTER_DIR/done ]; do :; done" &
    pvmlb run -c paper.conf spawner spawn spawner 1 node2 2 stop >output &
    eventually ps_is 'length == 3'
    stays_put
    touch "$CLUSTER_DIR/done"
    eventually ps_is '[.[1:][].host] | sort == ["node2", "node3"]'
}

test_links_are_measured() {
    needs_quotas
    as_root_on node2 tc qdisc add dev eth0 root tbf rate 80mbit burst 16k latency 50ms || skip "this kernel cannot slow a link"
    pvmlb start
    eventually status_is '.hosts[1].link > 0 and .hosts[1].link < 11e6 and .hosts[2].link > 0'
}
