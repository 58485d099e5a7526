# shellcheck shell=bash
# The connection to a moved task is reset, as a firewall may do. Each program checks itself.
# cluster: 100,100,100

# sever FILE MILLISECONDS NAME: the links of the tasks of that name whose home is node1. Prints how often.
sever() {
    local pids
    mapfile -t pids < <(pgrep -x "$3")
    as_root_on node1 severer "$PWD/$1" "$2" "${pids[@]}"
}

sever_once() {
    equal "$(sever . 1 "$1")" 1
}

# weathers SECONDS MOVES PROGRAM ARG...: first it stays away for so long, and then it is moved so often.
weathers() {
    rm -f stop calm log
    start_task "${@:3}"
    eventually pvmlb migrate "$TID" node2
    sever calm 20 "$3" >resets &
    local severer=$!
    sleep "$1"
    (($2 == 0)) || churn "$2"
    touch calm
    wait $severer
    finish_task
    (($(cat resets) >= 10)) || fail "only $(cat resets) resets"
}

test_calls_and_signals_are_neither_lost_nor_repeated() {
    for scenario in files signals sleeps memory; do weathers 0.5 25 process $scenario; done
}

test_messages_and_output_are_neither_lost_nor_repeated() {
    weathers 0.5 40 messages through-pvmd
    weathers 0.5 40 messages direct node3
    weathers 3 0 messages huge
    weathers 0.5 40 messages output
    equal "$(grep -E '^[0-9]+$' output | cksum)" "$(seq "$(cat errors)" | cksum)"
}

test_the_task_survives_a_reset_at_each_step_onward_and_home() {
    local step
    start_ledger node1 1000
    for target in node3 node1; do
        for ((step = 1; ; step++)); do
            eventually pvmlb migrate "$TID" node2
            eventually has_no_stray_copy node2 node3
            meddle node2 "$(pids_on node2 process)" self $step reset
            pvmlb migrate "$TID" $target || is_on node2
            stop_meddling || break
        done
        ((step > 4))
    done
    runs_on "$TID"
    finish_ledgers
}

test_a_write_that_waits_is_not_cut_short() {
    mkfifo pipe
    start_task steps fill-pipe
    pvmlb migrate "$TID" node2
    touch go.1
    exec 8<pipe
    head -c 1 <&8
    sever_once steps
    sleep 0.1
    equal "$(wc -c <&8)" 199999
    is_on node2
    finish_task
}

test_a_reset_during_a_partition_is_mended_after_it() {
    start_ledger node1 10
    pvmlb migrate "$TID" node2
    cut_off node2
    sever_once process
    sleep 1
    reconnect node2
    runs_on "$TID"
    is_on node2
    finish_ledgers
}

test_strangers_at_the_door_get_nothing_and_keep_nobody_out() {
    local port fd
    start_ledger node1 10
    pvmlb migrate "$TID" node2
    port=$(on node2 ss -Hltnp | awk '/pvmlb-restorer/ { sub(/.*:/, "", $4); print $4 }')
    for ((i = 0; i < 200; i++)); do exec {fd}<>"/dev/tcp/node2/$port"; done
    # A greeting that is right but for its password.
    { printf '%024d' 0 && head -c 16 /dev/zero; } >greeting
    cat greeting >&"$fd"
    sever_once process
    runs_on "$TID"
    equal "$(wc -c <&"$fd")" 0
    finish_ledgers
}

test_a_crash_is_still_reported() {
    local status=0
    start_task steps nothing crash
    pvmlb migrate "$TID" node2
    sever_once steps
    step 1
    touch go.2
    wait "$JOB" || status=$?
    equal $status 139
}

# A process that ends with bytes unread resets its connections too.
test_a_task_does_not_outlive_its_deputy() {
    start_task process files
    pvmlb migrate "$TID" node2
    kill -STOP "$JOB"
    sleep 0.1
    kill -KILL "$JOB"
    eventually not pids_on node2 'process|pvmlb-restorer'
}
