# shellcheck shell=bash
# Hosts that are added and deleted, and jobs that are ended from outside.
# cluster: 60,60,60

test_pvm_delhosts_sends_visitors_home_first() {
    start_task steps sleep
    pvmlb migrate "$TID" node2
    touch go.1
    eventually test -e asleep
    pvmlb run spawner delete node2
    cut_off node2
    is_on node1
    finish_task
}

test_a_host_that_the_console_adds_takes_running_tasks() {
    needs_migration
    console 'delete node2 node3'
    pvmlb run spawner spawn spawner 0 '' 3 stop >output &
    eventually ps_is 'length == 4'
    sleep 1
    console 'add node2'
    eventually ps_is 'any(.[]; .host == "node2")'
    touch stop
    wait $!
}

# The job leads a process group of its own, as on a terminal, and has a task at home on each host but away from it.
start_scattered_job() {
    needs_migration
    set -m
    pvmlb run --policy static "$@" spawner spawn spawner 0 '' 3 stop >output &
    JOB=$!
    set +m
    eventually ps_is 'length == 4' 2>/dev/null
    pvmlb ps --json | jq -r '.[] | "\(.tid) \(.home[4:])"' | while read -r tid home; do
        pvmlb migrate "$tid" "node$((home % 3 + 1))"
    done
}

ends_by() {
    local status=0
    wait "$JOB" || status=$?
    equal "$status" "$((128 + $(kill -l "$1")))"
}

leaves_no_task() {
    for host in node1 node2 node3; do
        eventually not pids_on $host 'spawner|pvmlb-restorer|pvmlb'
        eventually not on $host bash -c "compgen -G '$RUNDIR/task.*'"
    done
}

test_reset_ends_moved_tasks() {
    start_scattered_job
    console reset
    ends_by TERM
    leaves_no_task
    is_alone
    all_report
}

test_halt_leaves_nothing() {
    start_scattered_job
    console halt || :
    ends_by TERM
    leaves_no_task
    for host in node1 node2 node3; do
        eventually not pids_on $host pvmlbd
        equal "$(on $host find "$PVM_TMP" -maxdepth 1 -name 'pvmlb*')" ""
    done
}

# Under stock PVM too, the tasks that it has spawned run on.
test_ctrl_c_ends_the_program_alone() {
    for option in --policy=static --report=report.html; do
        start_scattered_job $option
        kill -INT -- "-$JOB"
        ends_by INT
        eventually ps_is 'length == 3'
        eventually ps_is 'all(.[]; .host != .home)'
        console reset
        leaves_no_task
    done
}

# cluster: --no-pvm 60

test_ctrl_c_spares_the_pvmd_that_other_jobs_may_be_using() {
    set -m
    pvmlb run steps &
    JOB=$!
    set +m
    eventually ps_is 'length == 1' 2>/dev/null
    kill -INT -- "-$JOB"
    ends_by INT
    eventually ps_is 'length == 0'
    is_alone
    console halt || :
    eventually not pgrep -x pvmlbd
    [[ ! -e $RUNDIR ]]
}
