# shellcheck shell=bash
# What pvmlb adds where it has nothing to balance.

note_ms() {
    local start=$EPOCHREALTIME
    "${@:2}" >/dev/null
    note "$1" "$(((${EPOCHREALTIME/./} - ${start/./}) / 10))e-2"
}

bench_commands() {
    for _ in {1..11}; do
        pvmlb stop
        note_ms start pvmlb start
    done
    for _ in {1..51}; do
        note_ms bare /bin/true
        note_ms run pvmlb run true
        note_ms status pvmlb status
        note_ms ps pvmlb ps
    done
    for command in start run status ps; do compare "pvmlb $command, to /bin/true" ms $command bare; done
}

bench_spawns() {
    pvmlb start
    for count in 1 200; do
        # One spawn takes from 0.4 to 4 ms, by whether the new task gets the caller's core first.
        for ((round = 0; round < (count == 1 ? 301 : 21); round++)); do
            note "stock$count" "$(probe spawn $count)"
            sleep 0.05
            note "hooked$count" "$(pvmlb run probe spawn $count)"
            sleep 0.05
        done
        compare "pvm_spawn of $count, to stock PVM" ms "hooked$count" "stock$count"
    done
}

bench_stuck() {
    local hook
    hook=$(pvmlb run printenv LD_PRELOAD)
    kill -STOP "$(pgrep -x pvmlbd)"
    for _ in {1..5}; do
        note stock "$(probe spawn 3)"
        note here "$(LD_PRELOAD=$hook probe spawn 3)"
        note there "$(LD_PRELOAD=$hook on node2 probe spawn 3)"
    done
    compare "pvm_spawn, own daemon stuck" ms here stock
    compare "pvm_spawn, dispatcher stuck" ms there stock
}

await_new_daemon() {
    until [[ $(on "$1" pgrep -ox pvmlbd) != "$2" && $(pvmlb status --noheader 2>&1 | grep -cE ' (light|moderate|heavy) ') == 3 ]]; do sleep 0.02; done
}

bench_revival() {
    local old
    pvmlb start
    for signal in KILL STOP; do
        for host in node1 node3; do
            for _ in {1..7}; do
                sleep "1.$RANDOM"
                old=$(on $host pgrep -ox pvmlbd)
                on $host kill -$signal "$old"
                note_ms $signal$host await_new_daemon $host "$old"
            done
            awk -v label="SIG$signal on $host, until all report again" '$1 > most { most = $1 + 0 }
                END { printf "%s: at most %.2f s\n", label, most / 1000 }' "readings.$signal$host"
        done
    done
}

cpu_ns_of() {
    awk '{ total += $1 } END { printf "%.0f", total }' "/proc/$1"/task/*/schedstat
}

report_daemon() {
    local pid before seconds=20
    pid=$(pgrep -x pvmlbd)
    before=$(cpu_ns_of "$pid")
    sleep $seconds
    awk -v used=$(($(cpu_ns_of "$pid") - before)) -v seconds=$seconds -v label="$1" \
        '$1 == "VmRSS:" { printf "%s: %.2f%% of a core, %.1f MB\n", label, used / seconds / 1e7, $2 / 1000 }' "/proc/$pid/status"
}

bench_daemon() {
    pvmlb start
    for processes in 0 1000; do
        for ((i = 0; i < processes; i++)); do sleep 100 & done
        sleep 1
        report_daemon "master daemon beside $processes processes"
    done
}

# Generated hosts of four kinds, and heavy-tailed tasks.
bench_scale() {
    for hosts in 64 4095; do
        awk -v hosts=$hosts 'BEGIN {
            srand(1); quarter = int(hosts / 4)
            printf "warm_up = 1; hosts = ({ count = %d; cpus = 4; }, { count = %d; cpus = 8; speed = 0.7; },", quarter, quarter
            printf "{ count = %d; cpus = 4; outside = { threads = 12; from = 2; }; }, { count = %d; cpus = 2; speed = 1.5; });", quarter, hosts - 3 * quarter
            printf "jobs = { megabytes = 20; repeat = %d; costs = (8", hosts * 200 / 4095
            for (i = 1; i < 500; i++) { cost = 0.3 / (1 - rand()) ^ (1 / 1.3); printf ", %.2f", cost < 8 ? cost : 8 }
            print "); };" }' >scale.scn
        pvmlb sim --json --policy cjd-hlp scale.scn | jq -r --arg hosts $hosts '.[1] |
            "\($hosts) simulated hosts: \(.moves) moves, each \(.messages / .moves | round) messages and \(.deciding_seconds / .moves * 1e6 | round) us of deciding"'
    done
}
