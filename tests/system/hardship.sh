# shellcheck shell=bash
# Hosts that are short of something, or shared.
# cluster: 60,60,60

counts_primes() {
    matches "$("$@" pvmlb run pvm-primes --limit 1e6 --tasks 6)" '^78498 primes'
}

keep_eager_history() {
    echo 'availability = { period = 1.5; }; sampling = { period = 0.02; };' >eager.conf
    pvmlb start -c eager.conf
}

test_a_full_disk_costs_no_task() {
    keep_eager_history
    start_task process identity
    pvmlb migrate "$TID" node2
    for host in node2 node3; do
        mount_on $host --options-mode ignore -o remount,size=1m "$CLUSTER_LOCAL"
        on $host dd if=/dev/zero of=filler status=none 2>/dev/null || :
    done
    exits 1 'No space' pvmlb migrate "$TID" node3
    is_on node2
    pvmlb migrate "$TID" node1
    for host in node2 node3; do on $host rm filler; done
    pvmlb migrate "$TID" node3
    counts_primes
    finish_task
}

test_a_home_that_is_read_only_or_full_is_no_obstacle() {
    for host in node2 node3; do on $host mkdir .local; done
    mount_on node2 -t tmpfs -o ro tmpfs "$HOME/.local"
    mount_on node3 -t tmpfs -o nr_inodes=1 tmpfs "$HOME/.local"
    keep_eager_history
    eventually status_is '(.hosts[1].notice // "" | test("Read-only")) and (.hosts[2].notice // "" | test("No space"))'
    counts_primes
    pvmlb stop
}

test_hosts_may_share_a_home() {
    mkdir "$CLUSTER_DIR/home"
    for host in node1 node2 node3; do
        on $host mkdir .local
        mount_on $host --bind "$CLUSTER_DIR/home" "$HOME/.local"
    done
    keep_eager_history
    counts_primes
    for host in node1 node2 node3; do eventually test -s .local/state/pvmlb/history-$host.bin -a -s .local/state/pvmlb/model-$host.json; done
    status_is 'all(.hosts[]; .notice == null)'
}

test_a_moved_task_gets_all_its_descriptors() {
    ulimit -n 64
    touch go.1 stop
    steps descriptors >stock
    rm go.1 done.1 stop
    start_task steps descriptors
    pvmlb migrate "$TID" node2
    step 1
    finish_task
    equal "$(cat output)" "$(cat stock)"
}

test_the_hook_leaves_a_task_its_memory_limit() {
    local size_kb
    start_task steps
    size_kb=$(awk '$1 == "VmSize:" { print $2 }' "/proc/$JOB/status")
    finish_task
    rm stop
    # Too little for a signal stack of 8 MB, without which it could not be moved.
    (ulimit -v $((size_kb - 4096)) && LD_PRELOAD=$PARTS/libpvmhook.so exec steps) >output 2>errors &
    JOB=$!
    eventually ps_is "length == 1 and .[0].tid != \"$TID\" and .[0].reason == null"
    finish_task
}

test_daemons_that_run_out_of_descriptors_or_memory_cost_no_task() {
    start_task process identity
    pvmlb migrate "$TID" node2
    for host in node2 node1; do
        for limit in --nofile=14 --data=100000; do
            on $host prlimit --pid "$(daemon_on $host)" $limit
            counts_primes
            timeout 1 pvmlb migrate "$TID" node3 || :
        done
    done
    finish_task
}

test_a_task_goes_home_before_a_foreign_host_runs_out_of_memory() {
    echo 'MemAvailable: 50000 kB' >"$CLUSTER_DIR/meminfo"
    mount_on node2 --bind "$CLUSTER_DIR/meminfo" /proc/meminfo
    start_task steps grow
    pvmlb migrate "$TID" node2
    echo 'MemAvailable: 10000 kB' >"$CLUSTER_DIR/meminfo"
    eventually ps_is '.[0].host == "node1"'
    echo 'MemAvailable: 50000 kB' >"$CLUSTER_DIR/meminfo"
    pvmlb migrate "$TID" node2
    step 1
    is_on node1
    finish_task
}

test_memory_that_a_foreign_host_refuses_is_got_at_home() {
    start_task steps grow
    pvmlb migrate "$TID" node2
    on node2 prlimit --pid "$(pids_on node2 steps)" --as=100000000
    step 1
    is_on node1
    finish_task
}

test_a_moved_task_follows_the_wall_clock_of_its_home() {
    start_ledger node1 10
    pvmlb migrate "$TID" node2
    runs_on "$TID"
    (($(tail -1 "ledger.$TID") - EPOCHSECONDS < 2 && EPOCHSECONDS - $(tail -1 "ledger.$TID") < 30))
    meddle node1 "$(pgrep -x process)" self 86400 skew
    # shellcheck disable=SC2016
    eventually awk -v least=$((EPOCHSECONDS + 86400)) 'END { exit $1 < least }' "ledger.$TID"
    finish_ledgers
}

test_daemons_do_not_mind_a_clock_that_jumps() {
    echo +0 >"$CLUSTER_DIR/clock"
    local daemons variables=(LD_PRELOAD="$(echo /usr/lib/*/faketime/libfaketime.so.1)" FAKETIME_NO_CACHE=1
        FAKETIME_TIMESTAMP_FILE="$CLUSTER_DIR/clock" FAKETIME_DONT_FAKE_MONOTONIC=1)
    echo 'availability = { period = 1.5; };' >eager.conf
    env "${variables[@]}" PVM_EXPORT="$(IFS=: && echo "${variables[*]%%=*}")" pvmlb start -c eager.conf
    daemons=$(daemon_on node1 && daemon_on node2)
    start_task process identity
    for jump in +400d -400d; do
        echo $jump >"$CLUSTER_DIR/clock"
        sleep 1.7
        for host in node2 node3 node1; do pvmlb migrate "$TID" $host; done
        counts_primes
        all_report
    done
    pvmlb log --json | jq -se 'flatten | last.time < now - 399 * 86400'
    pvmlb report report.html
    equal "$(daemon_on node1 && daemon_on node2)" "$daemons"
    finish_task
}

test_a_daemon_of_another_version_is_left_out() {
    local folder
    folder=$(realpath "$PARTS/../../sbin")
    cp "$folder/pvmlbd" "$CLUSTER_DIR/real"
    mount_on node3 -t tmpfs tmpfs "$folder"
    on node3 cp "$CLUSTER_DIR/real" "$folder"
    # It takes the master's version for another.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nexec %s "$1" 999 "$3" "$4"\n' "$folder/real" | on node3 install /dev/stdin "$folder/pvmlbd"
    exits 1 "node3: it has pvmlb .* does not match the master's" pvmlb start
    counts_primes
    start_ledger node1 10
    exits 1 'no daemon answers' pvmlb migrate "$TID" node3
    pvmlb migrate "$TID" node2
    finish_ledgers
}

test_two_users_and_two_virtual_machines_share_the_hosts() {
    needs_quotas
    start_task process identity
    pvmlb migrate "$TID" node2
    PVM_VMID=second pvmlb start "$CLUSTER_DIR/hostfile"
    chmod a+w "$CLUSTER_DIR/run/switch"
    # shellcheck disable=SC2016
    { echo '#!/bin/bash' && declare -f as_root_on as_other_on && echo 'as_other_on "$1" sh -c "${*:2}"'; } >"$CLUSTER_DIR/bin/other-rsh"
    chmod a+rx "$CLUSTER_DIR/bin/other-rsh"
    PVM_RSH=$CLUSTER_DIR/bin/other-rsh as_other_on node1 pvmlb start "$CLUSTER_DIR/hostfile"
    equal "$(pids_on node3 pvmlbd | wc -l)" 3
    for other in 'env PVM_VMID=second' 'as_other_on node1'; do
        read -ra other <<<"$other"
        counts_primes "${other[@]}"
        exits 1 'no such task' "${other[@]}" pvmlb migrate "$TID" node3
        "${other[@]}" pvmlb drain node2
        "${other[@]}" pvmlb stop
    done
    is_on node2
    status_is 'all(.hosts[]; .load != null and .state != "drained")'
    finish_task
}

# cluster: --no-pvm 60

test_a_missing_home_is_no_obstacle() {
    HOME=/nonexistent counts_primes
    all_report
}

test_the_daemon_s_threads_do_not_race() {
    setarch -R true || skip "ThreadSanitizer needs a fixed address space"
    mount_on node1 --bind "$STAGE/programs/pvmlbd-tsan" "$PARTS/../../sbin/pvmlbd"
    echo 'availability = { period = 1.5; }; sampling = { period = 0.02; };' >eager.conf
    # shellcheck disable=SC2016
    bash -c 'while :; do ((${EPOCHREALTIME/./} / 60000 % 2)) || read -rt 0.01 -u 9; done 9<> <(:)' &
    # The second time, there is a history to learn from and a model to load.
    for _ in 1 2; do
        TSAN_OPTIONS="log_path=$PWD/races verbosity=1" setarch -R pvmlb start -c eager.conf
        counts_primes
        pvmlb reload -c eager.conf
        eventually test -s .local/state/pvmlb/history-node1.bin -a -s .local/state/pvmlb/model-node1.json
        pvmlb stop
    done
    grep -q 'Running under ThreadSanitizer' races.*
    not grep -A30 WARNING races.*
}

test_input_past_a_limit_is_refused_in_little_memory() {
    truncate -s 100G sparse
    ulimit -v 400000
    for file in sparse /dev/zero; do
        for command in 'config check' start sim 'predict eval' 'avail metrics' 'predict replay /dev/null --load'; do
            read -ra command <<<"$command"
            exits 1 'limit|not plain text' pvmlb "${command[@]}" "$(realpath $file)"
        done
    done
    exits 1 'limit of 64 KiB' pvmlb predict eval <(tr '\0' y </dev/zero || :)
    exits 1 'more rows than the limit' pvmlb predict eval <(yes 1 || :)
    exits 1 'limit of 4095' pvmlb sim <(echo 'hosts = ({ count = 4000; }, { count = 4000; }); jobs = { costs = 1; };')
    exits 1 'limit' pvmlb avail metrics <(printf '0,off\n4e9,busy\n')
}
