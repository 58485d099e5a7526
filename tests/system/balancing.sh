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
    disturb_job --policy cjd
    eventually ps_is '.[2].host == "node3"'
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
