# shellcheck shell=bash
# These wait for PVM's own time-outs, so they take minutes.
# cluster: 60,60,60

test_a_partition_that_heals_within_180_s_loses_nothing() {
    for route in 'node1 node2 10' 'node1 node2 5000' 'node2 node3 10' 'node2 node1 5000'; do
        read -r home host wait_ms <<<"$route"
        start_ledger "$home" "$wait_ms"
        pvmlb migrate "$TID" "$host"
    done
    on switch ip link set node2 down
    sleep 176
    on switch ip link set node2 up
    for file in ledger.*; do runs_on "${file#ledger.}"; done
    eventually all_report
    pvmlb migrate "$TID" node3
    finish_ledgers
}

test_a_program_hears_of_a_host_that_is_lost() {
    start_task messages last-words
    eventually ps_is 'length == 2'
    pvmlb migrate "$(pvmlb ps --json | jq -r '.[1].tid')" node2
    cut_off node2
    finish_task
    equal "$(cat output)" 0
    # The copy there tried to go home as its pvmd gave up, and TCP's patience began anew.
    sleep 180
    eventually not pids_on node2 'messages|pvmlb.*'
}
