# shellcheck shell=bash
# cluster: --no-pvm 60,60,60

test_run_needs_no_pvmd_and_no_configuration() {
    pvmlb run master1 >output 2>errors
    equal "$(grep -cE '^I got ([0-9.]+) from [0-9]+; \(expecting \1\)' output) $(cat errors)" "3 "
    equal "$(pvmlb run true)" ""
    status_is '.hosts | length == 1'
}

test_run_ends_as_the_program_does() {
    exits 7 '^$' pvmlb run sh -c 'exit 7'
    exits 127 'no-such-program: no such program' pvmlb run no-such-program
    touch plain
    exits 126 'Permission denied' pvmlb run ./plain
    equal "$(echo input | pvmlb run -- cat --number | xargs)" "1 input"
    equal "$(pvmlb run grep SigIgn /proc/self/status)" "$(grep SigIgn /proc/self/status)"
}

test_tasks_are_found_beside_each_program() {
    mkdir first second
    cp "$STAGE/programs/spawner" first
    cp "$STAGE/programs/spawner" second
    cp "$STAGE/programs/spawner" first/worker
    printf '#!/bin/sh\ntouch second-ran\nexec spawner "$@"\n' >second/worker
    chmod +x second/worker
    matches "$(pvmlb run first/spawner spawn worker 0 '' 1)" 'result 1'
    [[ ! -e second-ran ]]
    matches "$(pvmlb run second/spawner spawn worker 0 '' 1)" 'result 1'
    rm second-ran
    # The first job is still running when the second is started.
    printf '#!/bin/sh\npvmlb run second/spawner count\nspawner spawn worker 0 "" 1\n' >first/job
    chmod +x first/job
    matches "$(pvmlb run first/job)" 'result 1'
    [[ ! -e second-ran ]]
}

test_a_program_that_starts_pvmd_gets_its_hosts() {
    local command
    for command in "starter $CLUSTER_DIR/hostfile" "starter $CLUSTER_DIR/hostfile ask" \
        "starter-archive $CLUSTER_DIR/hostfile" "env starter $CLUSTER_DIR/hostfile"; do
        # shellcheck disable=SC2086
        equal "$command: $(pvmlb run $command 2>errors)" "$command: 3 hosts"
        status_is '[.hosts[].cpus | numbers] | length == 3'
        console halt || :
        for host in node1 node2 node3; do eventually not on $host test -e "$PVM_TMP/pvmd.$UID" -o -e "$RUNDIR"; done
    done
}

test_a_stale_address_file_is_no_obstacle() {
    pvmlb start
    signal_on node1 KILL pvmd
    eventually not pids_on node1 pvmlbd
    equal "$(pvmlb run spawner count)" 1
}

test_start_reads_host_files_as_they_are_saved() {
    printf '\xef\xbb\xbf# My hosts\r\n\r\n* ep=%s\r\nnode1\r\n  node2\r\n&node3' "$PATH" >hosts
    pvmlb start hosts
    status_is '[.hosts[].name] == ["node1", "node2"]'
    printf '* ep=%s\nnode3\nnode2\n' "$PATH" >others
    pvmlb start others
    equal "$(pvmlb run spawner spawn spawner 0 '' 3 | tally)" "node1=1 node2=1 node3=1"
    exits 1 'missing: No such file' pvmlb start missing
}

test_ten_runs_at_once_make_one_cluster() {
    local jobs=()
    for _ in {1..10}; do
        pvmlb run pvm-primes --limit 1000 >>output 2>>errors &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    equal "$(grep -c '^168 primes' output) $(pids_on node1 pvmlbd | wc -l) $(cat errors)" "10 1 "
}

test_a_planted_folder_is_refused() {
    mkdir elsewhere
    ln -s elsewhere "$RUNDIR"
    exits 1 'not a private folder' pvmlb start
    rm "$RUNDIR"
    mkdir -m 777 "$RUNDIR"
    exits 1 'not a private folder' pvmlb start
    equal "$(find elsewhere "$RUNDIR" -mindepth 1)" ""
}

test_usage() {
    exits 2 'Usage' pvmlb
    exits 2 "no command 'frobnicate'" pvmlb frobnicate
    exits 2 'usage: pvmlb run' pvmlb run
    exits 2 '"cjd-hlp", "cjd", "group" or "static"' pvmlb run --policy best true
    exits 2 'json does not belong' pvmlb start --json
    exits 2 'not a task id' pvmlb migrate banana node1
    exits 1 'pvmlb start' pvmlb status
    pvmlb stop
}

commands() {
    pvmlb --help | sed -n 's/^  \([a-z]*\( [a-z][a-z]*\)\{0,1\}\)  .*/\1/p' | sort
}

manual() {
    sed 's/\\-/-/g; s/\\(dq/"/g' "$STAGE/man/$1"
}

options_in() {
    grep -oE -e '--[a-z][a-z-]*' | sort -u
}

test_the_manual_has_the_real_commands_and_options() {
    local command
    equal "$(manual pvmlb.1 | sed -n 's/^\.SS //p' | sort)" "$(commands)"
    while read -r command; do
        # shellcheck disable=SC2086
        matches "$(pvmlb $command --help | tee -a helps)" "^Usage: pvmlb $command"
    done < <(commands)
    equal "$(manual pvmlb.1 | options_in)" "$(pvmlb --help | cat - helps | options_in)"
    equal "$(manual pvm-primes.1 | options_in | grep -v help)" "$(pvm-primes --help | options_in)"
    equal "$(manual pvmlbd.8 | options_in)" "$("$PARTS/../../sbin/pvmlbd" --help | options_in)"
}

test_the_manual_and_the_example_have_the_real_keys_and_defaults() {
    local defaults examples=$PARTS/../../share/pvmlb
    defaults=$(pvmlb config show | awk '/{$/ { group = $1 "."; next } /^}/ { group = ""; next } { sub(/^ */, group); sub(/;$/, ""); print }')
    equal "$(manual pvmlb.conf.5 | sed -En 's/^\.BR ([a-z_.]+) " = (.*)"$/\1 = \2/; T; s/ \((host|program)\)$//; p')" "$defaults"
    equal "$(pvmlb config show "$examples/pvmlb.conf")" "$(pvmlb config show)"
    equal "$(grep -c '^ *[a-z_]* = .*;$' "$examples/pvmlb.conf")" "$(wc -l <<<"$defaults")"
    pvmlb config check "$examples/paper.conf"
    manual pvmlb.conf.5 | sed -n '/^\.nf$/,/^\.fi$/{/^\./d;p}' >example.conf
    pvmlb config check example.conf
}

completes() {
    COMP_WORDS=(pvmlb "${@:2}") COMP_CWORD=$(($# - 1))
    _pvmlb pvmlb "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    equal "${COMPREPLY[*]}" "$1"
}

test_bash_completes_commands_options_and_hosts() {
    # shellcheck source=completion/pvmlb
    . "$STAGE/completion/pvmlb"
    pvmlb start
    completes 'start stop status' st
    completes 'check show' config ''
    completes --prometheus status --p
    completes --hours avail forecast --ho
    completes 'cjd-hlp cjd' run --policy c
    completes node1 drain n
}

test_a_wrong_configuration_is_refused() {
    printf 'policy = "cjd";\n\nsampling = { period = -1; };\n' >wrong.conf
    exits 1 'wrong.conf:3: sampling.period must be a number' pvmlb start -c wrong.conf
    PVMLB_CONFIG=wrong.conf exits 1 'wrong.conf:3:' pvmlb run touch ran
    [[ ! -e ran && ! -e $PVM_TMP/pvmd.$UID ]]
}

test_the_manual_s_scenario_is_simulated() {
    sed -n '/^\.nf$/,/^\.fi$/{/^\./d;s/\\-/-/g;p}' "$STAGE/man/pvmlb-scenario.5" >example.scn
    pvmlb sim --json example.scn | jq -e '[.[].policy] == ["static", "cjd", "cjd-hlp", "group"] and .[0].moves == 0 and .[2].speedup > 1.5'
    equal "$(pvmlb sim example.scn)" "$(pvmlb sim example.scn)"
    echo 'migration = { enabled = false; };' >still.conf
    pvmlb sim --json --policy cjd -c still.conf example.scn | jq -e '[.[].moves] == [0, 0]'
    exits 1 'still.conf:1: unknown key migration' pvmlb sim still.conf
}

test_the_hook_needs_only_libc() {
    equal "$(objdump -p "$PARTS/libpvmhook.so" | awk '$1 == "NEEDED" && $2 !~ /^ld-/ { print $2 }')" libc.so.6
    local interposed='__asan_default_options|clock|clock_gettime|connect|getrusage|gettimeofday|msendrecv|pvm_notify|read|select|stat|time|times|timespec_get|write'
    equal "$(nm -D --defined-only "$PARTS/libpvmhook.so" | grep -cvE " ($interposed)\$")" 0
}

test_primes_counts_known_values() {
    local known
    for known in 0:0 1:0 2:1 3:2 10:4 100:25 7919:1000 1000000:78498; do
        matches "$(pvmlb run pvm-primes --limit "${known%:*}" --tasks 7)" "^${known#*:} primes up to ${known%:*}, 7 tasks"
    done
    matches "$(pvm-primes --limit 1e7)" '^664579 primes'
    exits 2 'whole number' pvm-primes --limit 1.5
    exits 2 'from 1 to' pvm-primes --tasks 0
}
