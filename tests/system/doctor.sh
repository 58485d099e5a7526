# shellcheck shell=bash
# cluster: 60,60,60

# finds PATTERN [COMMAND...]: the doctor names the fault, and a cure.
finds() {
    local found status=0
    found=$("${@:2}" pvmlb doctor ${PROGRAM:+"$PROGRAM"}) || status=$?
    matches "$status $found" "^1 .*$1[^"$'\n'"]*"$'\n'"    Cure: "
}

test_a_sound_cluster_has_no_faults() {
    pvmlb start
    equal "$(pvmlb doctor spawner)" 'No faults found.'
    equal "$(on node3 pvmlb doctor --json)" '[]'
    equal "$(spawner count)" 1
}

test_a_program_that_pvmd_cannot_find() {
    PROGRAM=solver finds 'node3: pvmd cannot find solver'
    matches "$(pvmlb run spawner spawn solver 0 '' 2 2>&1)" 'pvmlb: pvmd cannot find solver; put it in'
}

test_pvmlb_missing_or_of_another_version() {
    mount_on node2 -t tmpfs tmpfs "$PARTS/../../sbin"
    mount_on node3 --bind /bin/true "$PARTS/../../sbin/pvmlbd"
    finds 'node2: .*pvmlbd is missing'
    finds 'node3: its pvmlb is of another version'
    exits 1 'node2: .*pvmlbd is missing; install the same pvmlb' pvmlb start
}

test_daemons_that_cannot_reach_each_other() {
    pvmlb start
    as_root_on node2 ip route add prohibit 10.77.0.3/32
    finds 'node2: its daemon cannot reach that of node3'
}

# cluster: --no-pvm 60,60

test_leftovers_of_an_earlier_pvmd() {
    echo "$PVM_TMP/pvmtmp000001.0" >"$PVM_TMP/pvmd.$UID"
    touch -d yesterday "$PVM_TMP/pvml.$UID"
    on node2 touch -d yesterday "$PVM_TMP/pvml.$UID"
    finds "pvmd.$UID is from a pvmd that has died"
    finds "pvml.$UID is from an earlier pvmd"
    pvmlb start "$CLUSTER_DIR/hostfile"
    equal "$(pvmlb doctor --json | jq -r '.[] | select(.fault | test("pvml")) | .host')" node2
}

test_the_group_server_is_looked_for_on_the_host_file_s_path() {
    printf '%s\n' 'node1 ep=/usr/bin' 'node2 ep=/nowhere' >hosts
    echo conf | pvm "$PWD/hosts"
    equal "$(pvmlb doctor --json | jq -r '.[] | .host + ": " + .fault')" 'node2: pvmd cannot find pvmgs, so every group call fails'
}

test_a_name_that_resolves_to_loopback() {
    printf '%s\n' '127.0.1.1 node1' '10.77.0.2 node2' >"$CLUSTER_DIR/hosts"
    finds 'resolves to a loopback address'
    exits 1 'resolves to a loopback address.*/etc/hosts' pvmlb start "$CLUSTER_DIR/hostfile"
    pvmlb run true
}

test_a_temporary_folder_that_is_too_long() {
    local long
    long=$PWD/$(printf '%0100d' 0)
    mkdir "$long"
    finds 'PVM_TMP is too long' env PVM_TMP="$long"
    PVM_TMP=$long exits 1 'PVM_TMP is too long.*choose a shorter' pvmlb start
}

test_root() {
    finds 'PVM refuses to run as root' as_root_on node1 env -u PVM_ALLOW_ROOT PATH="$PATH"
}

# As docs/cluster.md has it, but on a port that an ordinary user may open.
test_a_cluster_starts_over_ssh() {
    command -v sshd >/dev/null || skip "there is no sshd"
    echo "tester:*:$UID:$(id -g)::$HOME:/bin/sh" >"$CLUSTER_DIR/passwd"
    for host in node1 node2; do mount_on $host --bind "$CLUSTER_DIR/passwd" /etc/passwd; done
    ssh-keygen -q -t ed25519 -N '' -f "$CLUSTER_DIR/key"
    printf '%s\n' 'Port 2222' "HostKey $CLUSTER_DIR/key" "AuthorizedKeysFile $CLUSTER_DIR/key.pub" 'StrictModes no' 'PidFile none' \
        "SetEnv PVM_TMP=$PVM_TMP PVM_ALLOW_ROOT=1" >"$CLUSTER_DIR/sshd.conf"
    on node2 "$(command -v sshd)" -D -e -f "$CLUSTER_DIR/sshd.conf" &
    mkdir -m 700 .ssh
    printf '%s\n' 'Port 2222' "IdentityFile $CLUSTER_DIR/key" 'StrictHostKeyChecking accept-new' >.ssh/config
    eventually ssh node2 true
    printf '%s\n' "* ep=\$HOME/pvm3/bin/\$PVM_ARCH:/usr/bin" node1 node2 >hosts
    PVM_RSH=/usr/bin/ssh pvmlb start hosts
    equal "$(pvmlb doctor)" 'No faults found.'
    matches "$(pvmlb run pvm-primes --limit 1e6)" '^78498 primes up to 1000000, 4 tasks'
}
