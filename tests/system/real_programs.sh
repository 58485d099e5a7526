# shellcheck shell=bash
# Debian's own PVM programs, under `pvmlb run` and then without it while the daemons are up.
# cluster: 60,60,60

# says COUNT PATTERN: so many lines of the file "output" match.
says() {
    equal "$2: $(grep -acE -- "$2" output)" "$2: $1"
    not grep -aE '^libpvm|ERROR|[Tt]rouble|Barrier failed' output
}

both_ways() {
    pvmlb start
    RUN=(pvmlb run)
    "$@"
    RUN=()
    "$@"
}

run() {
    "${RUN[@]}" "$@" >output 2>&1
}

masters() {
    run hello.pvm
    says 1 '^from t[0-9a-f]+: hello, world from node'
    run master1
    says 9 '^I got ([0-9.]+) from [0-9]+; \(expecting \1\)'
    run fmaster1
    says 9 'I got +([0-9.]+) from +[0-9]+ \(expected +\1 \)'
    run hitc
    says 30 'I got result from tid: +[1-9]'
    run timing || equal $? 1
    says 5 '^Message size'
}

test_masters_and_workers() {
    both_ways masters
}

groups_of_tasks() {
    run gexample <<<$'100\n4'
    says 1 '1-Norm is 5050'
    run fgexample
    says 1 '1-Norm is +5050'
    run joinleave 100
    says 1 '^Joined 100 times'
    run tst
    says 2 '^(joined|left) prognosis 0, negative 0$'
    run thb 3
    says 32 '^joined group'
    # Its Fortran twin frsg adds to a variable that it never sets, so on some CPUs it fails under stock PVM too.
    run trsg <<<$'4\n5' || equal $? 1
    says 1 'Test OK: .* is +2870'
    run gexamp 4
    says 3 '^0x[0-9a-f]{5,7}$'
}

test_groups() {
    both_ways groups_of_tasks
}

# The console passes its tasks' output on only when it prompts.
prompt_until_finished() {
    until grep -qs '\] finished' output; do echo && sleep 0.05; done
}

siblings() {
    for program in spmd fspmd; do
        rm -f output
        { echo "spawn -4 -> $program" && prompt_until_finished; } | run pvm
        says 1 'token ring done'
        says 4 '\] EOF'
    done
}

test_siblings_spawned_from_the_console() {
    both_ways siblings
}

contexts() {
    for middle in inherit1 inherit3; do
        run inherita $middle
        says 1 'inherit2 t[0-9a-f]+ on machine .* context [1-9]'
    done
    run inheritb
    says 2 'inherit2 t[0-9a-f]+ on .* received from'
}

test_contexts() {
    both_ways contexts
}

is_advertised() {
    gmbi | grep "name: <$1"
}

services() {
    "${RUN[@]}" task0 service >served 2>&1 &
    eventually is_advertised service
    run task1 service
    says 1 'you are service request number 1'
    run task_end service 0
    wait $!
    "${RUN[@]}" mhf_server >served 2>&1 &
    eventually is_advertised mhf_server
    run mhf_tickle <<<$'1\n77\n0\n1\n4\n77\n0\n1\nping\n9'
    wait $!
    grep 'strings match <ping>' served
}

test_mailboxes_and_handlers() {
    both_ways services
}

has_one_other_task() {
    [[ $(spawner count) == 2 ]]
}

pairs() {
    console reset
    "${RUN[@]}" NPpvm -i -u 4096 -n 5 -p 0 >received 2>&1 &
    sleep 0.3
    eventually has_one_other_task
    run NPpvm -i -u 4096 -n 5 -p 0 -h node1
    wait $!
    says 20 'Integrity check passed'
    "${RUN[@]}" dbwtest >received 2>&1 &
    run dbwtest
    wait $!
    cat received >>output
    says 2 '100000 doubles received correctly'
}

test_pairs_started_by_hand() {
    both_ways pairs
}

write_timetable() {
    echo '<ttm version="0.2.0"><modules><module name="sametime.so" weight="60" mandatory="yes"/></modules>'
    echo '<resources><constant>'
    printf '<resourcetype type="%s"><linear name="#" from="1" to="3"/></resourcetype>' teacher class
    echo '</constant><variable><resourcetype type="room"><linear name="#" from="1" to="4"/></resourcetype>'
    echo '<resourcetype type="time"><matrix width="4" height="4"/></resourcetype></variable></resources><events>'
    printf '<event name="lesson" repeats="2"><resource type="teacher" name="%s"/><resource type="class" name="%s"/></event>\n' \
        1 1 1 2 2 2 2 3 3 3 3 1
    echo '</events></ttm>'
}

applications() {
    write_timetable >timetable.xml
    run tablix2 -n 2 timetable.xml
    cat result0.xml result1.xml >output
    says 2 '<ttm .*fitness="0"'
    says 24 '<event name='
    # An interpreter, which loads libpvm with dlopen.
    run slsh -e 'require ("pvm"); () = pvm_spawn ("hello_other", PvmTaskDefault, "", 1); () = pvm_recv (-1, -1); message ("answered");'
    says 1 '^answered$'
}

test_applications() {
    both_ways applications
}
