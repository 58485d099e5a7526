# shellcheck shell=bash
# What a move costs, and what being away costs. node1 and node3 share one core; node2 has the other.

time_moves() {
    local size=$1 rounds=$2 holder sink
    converse "sink$size" on node2 probe sink "$size"
    converse "hold$size" pvmlb run --policy static probe hold "$size"
    holder=$!
    FIRST["hold$size"]=$(pvmlb ps --noheader | cut -d' ' -f1)
    for ((round = 0; round < rounds; round++)); do
        kill -STOP $holder
        note "copy$size" "$(probe copy "$size" node2)"
        kill -CONT $holder
        for step in out:node2 onward:node3 onward:node2 home:node1; do
            move "hold$size" "${step#*:}"
            note "${step%:*}$size" "$(answer "hold$size")"
            sleep "0.$((size > 100 ? 4 : 1))"
            [[ $step == home:* ]] || note "deputy$size" "$(awk '$1 == "VmRSS:" { print $2 / 1000 }' "/proc/$holder/status")"
        done
    done
    sink=$(on node2 pgrep -x probe)
    on node2 kill "$sink"
    kill $holder
    for kind in out onward home; do compare "freeze to resume, $size MB, $kind" ms "$kind$size" "copy$size"; done
    echo "deputy's resident memory, $size MB task: $(sort -g "readings.deputy$size" | tail -1) MB"
    sleep 0.5
}

bench_moves() {
    pvmlb start
    time_moves 1 21
    time_moves 100 7
    time_moves 1000 5
}

bench_endurance() {
    converse task pvmlb run --policy static probe compute
    for phase in first last; do
        for _ in {1..7}; do note "$phase.compute" "$(cue task)"; done
        for ((i = 1; i <= 1002; i++)); do
            note "$phase.move" "$(pvmlb migrate "${FIRST[task]}" "node$((i % 3 + 1))" | awk '{ print $(NF - 1) }')"
        done
    done
    compare "computing after 1,000 moves, to before" s last.compute first.compute
    compare "second 1,000 moves, to the first" ms last.move first.move
}

bench_computing() {
    converse stock probe compute
    converse hooked pvmlb run --policy static probe compute
    for _ in {1..15}; do
        note stock "$(cue stock)"
        note home "$(cue hooked)"
        move hooked node3
        note away "$(cue hooked)"
        move hooked node1
    done
    compare "computing at home, to stock PVM" s home stock
    compare "computing away, to stock PVM" s away stock
}

note_talk() {
    local latency bandwidth
    read -r latency bandwidth < <(cue "$2")
    note "$1.latency" "$latency"
    note "$1.bandwidth" "$bandwidth"
}

bench_messages() {
    for route in pvmd direct; do
        converse "stock-$route" probe talk $route node2
        converse $route pvmlb run --policy static probe talk $route node2
        for _ in {1..15}; do
            note_talk "stock-$route" "stock-$route"
            note_talk "home-$route" $route
            move $route node3
            note_talk "away-$route" $route
            move $route node1
        done
        for measure in latency:us bandwidth:MB/s; do
            set -- "${measure%:*}" "${measure#*:}"
            compare "$route, $1 at home, to stock PVM" "$2" "home-$route.$1" "stock-$route.$1"
            compare "$route, $1 away, to at home" "$2" "away-$route.$1" "home-$route.$1"
        done
    done
}

run_netpipe() {
    local options=(-p 0 -l "$2" -u "$2" -n "$3" -o netpipe.out)
    on node2 "${@:4}" NPpvm "${options[@]}" >/dev/null 2>&1 &
    sleep 0.1
    "${@:4}" NPpvm "${options[@]}" -h node2 >/dev/null 2>&1
    wait $!
    note "$1$2" "$(awk '{ print $1 * 8 / $2 / 1.048576 }' netpipe.out)"
}

bench_netpipe() {
    pvmlb start
    for _ in {1..21}; do
        for size in 8:2000 1048576:15; do
            run_netpipe stock "${size%:*}" "${size#*:}"
            run_netpipe home "${size%:*}" "${size#*:}" pvmlb run --policy static
        done
    done
    compare "NPpvm at home, 8 bytes, to stock PVM" us home8 stock8
    compare "NPpvm at home, 1 MB, to stock PVM" us home1048576 stock1048576
}
