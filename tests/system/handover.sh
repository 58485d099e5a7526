# shellcheck shell=bash
# A fault at each step of a move. The task keeps a ledger, which shows that exactly one copy runs.
# cluster: 100,100,100

restorer_may_suffer() {
    local step daemon
    start_ledger node1 10
    daemon=$(daemon_on node2)
    for source in node1 node3; do
        for ((step = 1; ; step++)); do
            eventually pvmlb migrate "$TID" $source
            meddle node2 "$daemon" restorer $step "$1"
            local place=node2
            pvmlb migrate "$TID" node2 || place=$source
            runs_on "$TID"
            is_on $place
            stop_meddling || break
            [[ $1 == reset || $place == "$source" ]]
            eventually has_no_stray_copy node2 node3
        done
        ((step > 7))
    done
    finish_ledgers
}

test_the_restorer_may_be_killed() {
    restorer_may_suffer kill
}

test_the_restorer_s_links_may_be_reset() {
    restorer_may_suffer reset
}

# On the way home there is no other copy, so this is the loss of a host. PVM must hear of it.
test_a_task_that_is_killed_on_its_way_home_arrives_whole_or_ends() {
    local step status ends=''
    for ((step = 1; step == 1 || status != 0; step++)); do
        start_ledger node1 200
        pvmlb migrate "$TID" node2
        meddle node2 "$(pids_on node2 process)" self $step kill
        status=0
        if pvmlb migrate "$TID" node1; then
            runs_on "$TID"
            touch stop
        fi
        wait "${LEDGERS[-1]}" || status=$?
        ends+="$status "
        stop_meddling || :
        equal "$(spawner count)" 1
    done
    matches "$ends" '^(137 ){3,}0 $'
    not grep FAILED errors
}

# hold_move TARGET HOST PID WHOM STEP
hold_move() {
    meddle "$2" "$3" "$4" "$5" hold
    pvmlb migrate "$TID" "$1" >>answers 2>&1 &
    movers+=($!)
    is_reached || :
}

# A task for each step, and then one cut for all, until every wait for an acknowledgement has run out.
test_the_link_may_be_cut_and_acknowledgements_dropped() {
    local tids=() movers=() watchers=() visitors=() step daemon
    for ((step = 0; step < 30; step++)); do
        start_ledger node1 1000
        tids+=("$TID")
        ((step < 8)) || pvmlb migrate "$TID" node$((step < 22 ? 3 : 2))
        ((step < 22)) || visitors[step]=$(on node2 pgrep -nx process)
    done
    daemon=$(daemon_on node2)
    for step in "${!tids[@]}"; do
        TID=${tids[step]}
        if ((step < 22)); then
            hold_move node2 node2 "$daemon" restorer $((step < 8 ? step + 1 : step - 7))
        else
            hold_move node1 node2 "${visitors[step]}" self $((step - 21))
        fi
    done
    cut_off node2
    touch "$CLUSTER_DIR/release"
    sleep 10
    # Those that wait for an answer have given up by now. All at once, since TCP tries at 13 s and then not until 26.
    for tid in "${tids[@]:5:9}"; do
        runs_on "$tid" &
        watchers+=($!)
    done
    for watcher in "${watchers[@]}"; do wait "$watcher"; done
    reconnect node2
    wait "${movers[@]}" || :
    (($(grep -vc 'moved to' answers) >= 15))
    eventually all_report
    eventually has_no_stray_copy node2 node3
    for tid in "${tids[@]}"; do eventually pvmlb migrate "$tid" node1; done
    finish_ledgers
}

# cluster: 100,100,100,100

# The dispatcher is on node1, the task's home is node2, and node3 is the other end.
daemons_may_suffer() {
    local step mover faults=0
    start_ledger node2 10
    for route in 'node2 node3' 'node4 node3' 'node3 node2'; do
        for host in node1 node2 node3; do
            for ((step = 1; step < 20; step++)); do
                eventually pvmlb migrate "$TID" "${route% *}"
                meddle $host "$(daemon_on $host)" self $step "$1"
                {
                    pvmlb migrate "$TID" "${route#* }" || :
                    touch "$CLUSTER_DIR/release"
                } &
                mover=$!
                is_reached || { wait $mover && break; }
                runs_on "$TID"
                if [[ $1 == stop ]]; then on $host kill -CONT "$VICTIM"; fi
                wait $mover
                stop_meddling || :
                eventually pvmlb start
                faults=$((faults + 1))
            done
        done
    done
    ((faults > 30))
    eventually has_no_stray_copy node3 node4
    finish_ledgers
}

test_any_daemon_may_be_killed() {
    daemons_may_suffer kill
}

test_any_daemon_may_be_stopped() {
    daemons_may_suffer stop
}
