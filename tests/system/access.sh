# shellcheck shell=bash
# What other users, and peers without the key, cannot do.
# cluster: 60,60,60

port_on() {
    on "$1" sed -n 's/.*started, port //p' "$RUNDIR/log" | tail -1
}

test_another_user_gets_no_answer_and_no_memory() {
    needs_quotas
    start_task process identity
    pvmlb migrate "$TID" node2
    exits 2 'Permission denied' as_other_on node2 ls "$RUNDIR"
    exits 1 'Permission denied' as_other_on node2 cat "/proc/$(pids_on node2 process)/mem"
    # The daemon checks for itself too.
    on node2 chmod a+rwx "$RUNDIR"{,/control,/hook}
    equal "$(as_other_on node2 stranger ask "$RUNDIR"/{control,hook} | xargs)" "refused refused"
    equal "$(on node2 stranger ask "$RUNDIR"/{control,hook} | xargs)" "answered answered"
    finish_task
}

test_a_planted_folder_cannot_hold_up_a_program() {
    mkdir -m 777 "$RUNDIR"
    touch "$RUNDIR/standby"
    ln -s /planted "$RUNDIR/beside"
    stranger squat "$RUNDIR/hook" &
    eventually test -S "$RUNDIR/hook"
    matches "$(timeout 30 pvmlb run spawner spawn spawner 1 node1 2 2>&1)" 'not a private folder.*result 2'
    equal "$(readlink "$RUNDIR/beside") $(find "$RUNDIR" -mindepth 1 | wc -l)" "/planted 3"
}

keys_on() {
    local pid start
    pid=$(daemon_on "$1")
    start=$(on "$1" sed -n '1s/-.*//p' "/proc/$pid/maps")
    as_root_on "$1" stranger keys "/proc/$pid/mem" $((0x$start + 0x$(nm "$PARTS/../../sbin/pvmlbd" | awk '$3 == "self" { print $1 }')))
}

test_no_secret_is_in_arguments_environments_files_or_traffic() {
    local keys
    spoil_link node2 0 0
    start_task process identity
    for host in node2 node3 node2; do pvmlb migrate "$TID" $host; done
    read -ra keys <<<"$(keys_on node1) $(keys_on node2)"
    equal "$(stranger ping 10.77.0.2 "$(port_on node2)" "${keys[0]}")" answered
    equal "$(stranger ping 10.77.0.2 "$(port_on node2)" "${keys[1]}")" refused
    for host in node1 node2 node3; do
        on $host sh -c 'cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ; find . -type f -exec cat {} +' 2>/dev/null || :
    done | cat - "$CLUSTER_DIR/node2.traffic" >"$CLUSTER_DIR/seen"
    grep -aqE 'key [0-9a-f]{64}' "$CLUSTER_DIR/seen"
    basenc --base16 -w0 "$CLUSTER_DIR/seen" >"$CLUSTER_DIR/seen.hex"
    for key in "${keys[@]}"; do
        not grep -aqF "$key" "$CLUSTER_DIR/seen"
        not grep -qF "${key^^}" "$CLUSTER_DIR/seen.hex"
    done
    finish_task
}

test_a_stranger_cannot_take_the_place_of_a_moving_task() {
    local port
    start_ledger node1 10
    pvmlb migrate "$TID" node3
    # The restorer listens, and is about to tell the deputy where.
    meddle node2 "$(daemon_on node2)" restorer 6 hold
    pvmlb migrate "$TID" node2 &
    is_reached
    port=$(on node2 ss -Hltnp | awk '/pvmlb-restorer/ { sub(/.*:/, "", $4); print $4 }')
    exec 8<>"/dev/tcp/node2/$port" 9<>"/dev/tcp/node2/$port"
    printf '\5\0\0\0\20\0\0\0%016d' 0 >&8
    # Nor has it a file to put the image in.
    equal "$(on node2 find "/proc/$VICTIM/fd" -lname '/*' ! -lname '/memfd:*' ! -lname /dev/null ! -lname "$RUNDIR/log" ! -lname "$RUNDIR/task.*")" ""
    touch "$CLUSTER_DIR/release"
    wait $!
    equal "$(cat <&8)$(cat <&9)" ""
    equal "$(on node2 ss -Hltn "sport = $port")" ""
    is_on node2
    finish_ledgers
}

test_idle_and_half_open_connections_keep_nobody_out() {
    local port fd
    start_task process identity
    on node3 prlimit --pid "$(daemon_on node3)" --nofile=100
    for host in node2 node3; do
        port=$(port_on $host)
        for ((i = 0; i < 400; i++)); do
            exec {fd}<>"/dev/tcp/$host/$port"
            # Nothing; part of a hello; a hello and part of a frame.
            ((i % 3 == 0)) || { head -c $((i % 3 * 32)) /dev/zero && printf '\0\0\377\0'; } >&"$fd"
        done
        pvmlb migrate "$TID" $host
        (($(on $host ls "/proc/$(daemon_on $host)/fd" | wc -l) < 300))
    done
    finish_task
}

test_strangers_get_nothing() {
    pvmlb start
    exec 8<>"/dev/tcp/node2/$(port_on node2)"
    # A hello that claims membership, then a well-formed frame without the key.
    { head -c 64 /dev/zero && printf '\0\0\0\x27%016d{"type":"visit","id":1}' 0; } >&8
    equal "$(wc -c <&8)" 64
    not pids_on node2 pvmlb-restorer
    status_is '.hosts[1].load != null'
}
