# shellcheck shell=bash
# cluster: 60,60,60

test_a_drained_host_gives_up_its_tasks_and_gets_no_new_ones() {
    needs_migration
    pvmlb run --policy static spawner spawn spawner 1 node2 2 stop >output &
    JOB=$!
    eventually ps_is 'length == 3'
    TID=$(pvmlb ps --json | jq -r '.[1].tid')
    pvmlb pin "$TID"
    exits 1 '1 of its tasks cannot leave' pvmlb drain NODE2 --wait --reason $'new\e[0m disk'
    pvmlb drain node2 --json | jq -e '[.[] | [.state, .reason]] == [["stays", "it is pinned"], ["deputy", null]]'
    status_is '.hosts[1] | .state == "drained" and (.reason | test("by .pvmlb drain"))'
    pvmlb unpin "$TID"
    equal "$(pvmlb drain node2 --wait --noheader --reason $'new\e[0m disk' | grep -c deputy)" 2
    for policy in cjd-hlp static; do
        not grep node2 <(pvmlb run --policy $policy spawner spawn spawner 0 '' 6)
    done

    signal_on node2 KILL pvmlbd
    eventually status_is '.hosts[1].state != "drained" or (.hosts[1].load != null)'
    pvmlb start
    status_is '.hosts[1].reason == "new?[0m disk"'
    pvmlb resume node2
    matches "$(pvmlb run --policy static spawner spawn spawner 0 '' 3)" node2
    exits 1 'no such host' pvmlb drain node9
    touch stop
    wait "$JOB"
}

test_a_task_with_nowhere_to_go_is_reported() {
    needs_migration
    pvmlb run spawner spawn spawner 1 node2 1 stop >output &
    eventually ps_is 'length == 2'
    pvmlb drain node1
    pvmlb drain node3
    matches "$(pvmlb drain node2 --wait || :)" 'stays .* is drained'
    touch stop
    wait $!
}

test_a_desktop_drains_itself_while_its_owner_is_busy() {
    needs_quotas
    needs_migration
    echo 'hosts = { name = "node2"; availability = { drain = true; period = 1.5; resume_after = 0; }; };' >desk.conf
    pvmlb run -c desk.conf --policy static spawner spawn spawner 1 node2 1 stop >output &
    eventually ps_is 'length == 2'
    on node2 sh -c "while [ ! -e $CLUSTER_DIR/gone ]; do :; done" &
    eventually status_is '.hosts[1].reason == "its owner is busy"'
    eventually ps_is '.[1].host != "node2"'
    touch "$CLUSTER_DIR/gone"
    eventually status_is '.hosts[1].state != "drained"'
    # Its history has begun, and can be asked for from anywhere.
    matches "$(pvmlb avail forecast node2 --hours 1)" $'# zone=.*# accuracy=.*\nseconds,state\n[0-9]+,(available|busy)\n'
    equal "$(on node2 pvmlb avail metrics --json | jq 'map(.count) | add')" 288
}

test_hosts_are_described_and_requirements_are_met() {
    on node3 sh -c 'printf "#!/bin/sh\n" >~/tool; chmod +x ~/tool'
    echo "programs = { name = \"spawner\"; requires = { program = \"$HOME/tool\"; }; };" >needs.conf
    pvmlb start -c needs.conf
    eventually status_is 'all(.hosts[]; .memory > 1e8 and .disk > 0 and (.system | test("Linux")) and .cpu != "" and .stability == null)'
    matches "$(pvmlb status --long)" '^NAME +STATE +CPUS +MEMORY .* STABILITY .*node3 .*[0-9]G .*Linux'
    equal "$(pvmlb run spawner spawn spawner 0 '' 3 | grep siblings | tally)" node3=3
    echo 'programs = { name = "spawner"; requires = { memory = 9e7; }; };' >needs.conf
    pvmlb reload
    equal "$(pvmlb run spawner spawn spawner 0 '' 3 | grep -c siblings)" 3
    matches "$(pvmlb log)" 'no hosts meet the requirements'
}

# cluster: --no-pvm 100

test_a_file_of_states_is_learnt_forecast_and_measured() {
    awk 'BEGIN { print "seconds,state"; for (s = 0; s < 28 * 86400; s += 300) print s "," (s % 86400 < 8 * 3600 ? "off" : s % 86400 < 17 * 3600 ? "busy" : "available") }' >pc.csv
    pvmlb avail train --json pc.csv | jq -e '.[] | select(.minutes_ahead == 240) | .tree == 1 and .same_as_now < 0.6'
    matches "$(pvmlb avail train --tree --method calendar --examples pc.arff pc.csv)" '^hour <= 7: off'
    exits 1 'is not replaced' pvmlb avail train --examples pc.csv pc.csv
    pvmlb avail forecast pc.csv | pvmlb avail metrics --json - | jq -e 'map([.count, .clustering, .stability]) == [[84, 1, 1], [108, 1, 1], [96, 1, 1]]'
    awk -F, 'NR > 1 { print $1 + 1772409600 "," $2 }' pc.csv >dated.csv
    pvmlb avail forecast --json --zone Europe/Berlin dated.csv | jq -e '.zone == "Europe/Berlin" and .start == "2026-03-30T02:00:00+0200" and .step == 300'
    exits 2 'no time zone' pvmlb avail forecast --zone Europe/Berlinn dated.csv
    exits 1 'no history yet' pvmlb avail forecast
}
