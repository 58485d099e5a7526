# shellcheck shell=bash
# Each program checks itself, first unmoved and without pvmlb, then while it is moved without pause.
# cluster: 60,60,60

survives() {
    local moves=$1
    shift
    (sleep 0.3 && touch stop) &
    "$@" >unmoved 2>errors || fail "it fails even unmoved: $(cat errors)"
    wait $!
    rm -f stop log
    start_task "$@"
    churn "$moves"
    finish_task
}

test_identity() {
    survives 60 process identity
}

test_clocks() {
    survives 60 process clocks
}

test_sleeps() {
    survives 40 process sleeps
}

test_signals_and_timers() {
    survives 80 process signals
}

test_rounding_and_vector_registers() {
    survives 60 process registers
}

test_stack_and_heap() {
    survives 60 process memory
}

test_stack_and_heap_without_pie() {
    survives 60 process-archive memory
}

test_files_that_exist_only_at_home() {
    survives 60 process files
}

test_cplusplus() {
    survives 40 streams
}

test_fortran() {
    survives 40 fortran
}

test_an_interpreter() {
    survives 40 slsh "$STAGE/programs/interpreted.sl"
}

test_messages_through_pvmd() {
    survives 100 messages through-pvmd
}

test_messages_on_a_direct_route() {
    survives 100 messages direct node2
}

test_messages_on_a_local_route_opened_later() {
    survives 100 messages direct-later node1
}

test_messages_with_libpvm_linked_in() {
    survives 100 messages-archive direct-later node3
}

test_messages_of_64_megabytes() {
    survives 20 messages huge
}

test_groups_contexts_handlers_and_mailboxes() {
    survives 200 messages group
}

test_spawns_signals_kills_and_exit_notices() {
    survives 150 messages family
}

test_leaving_pvm_and_enrolling_again() {
    survives 40 messages enrol-again
}

test_captured_output() {
    survives 80 messages output
    equal "$(grep -E '^[0-9]+$' output | cksum)" "$(seq "$(cat errors)" | cksum)"
}
