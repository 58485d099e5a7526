# shellcheck shell=bash
# cluster: 60,60,60

start_job() {
    needs_migration
    pvmlb run "$@" spawner spawn spawner 1 node2 1 stop >output &
    JOB=$!
    eventually ps_is 'length == 2'
    TID=$(pvmlb ps --json | jq -r '.[1].tid')
}

test_a_reload_reaches_every_host_and_a_bad_file_none() {
    echo 'thresholds = { lmin = 2; lmax = 5; };' >my.conf
    start_job -c my.conf
    echo 'thresholds = { lmin = 3; lmax = 6; }; hosts = { name = "node3"; thresholds = { lmax = 9; }; };' >my.conf
    pvmlb reload
    status_is '[.hosts[].lmax] == [6, 6, 9]'
    equal "$(on node2 pvmlb config show)" "$(pvmlb config show my.conf)"
    printf '\nthresholds = { lmaks = 7; };' >my.conf
    exits 1 '^my.conf:2: unknown key thresholds.lmaks; the nearest known is thresholds.lmax' pvmlb config check my.conf
    exits 1 'my.conf:2: .*old settings stay' pvmlb reload
    echo '@include "/"' >my.conf
    signal_on node1 HUP pvmlbd
    eventually grep 'my.conf:1: .*old settings stay' "$RUNDIR/log"
    status_is '[.hosts[].lmax] == [6, 6, 9]'
    echo 'thresholds = { lmax = 4; };' >my.conf
    signal_on node1 HUP pvmlbd
    eventually status_is '[.hosts[].lmax] == [4, 4, 4]'
    touch stop
    wait "$JOB"
}

test_decisions_are_logged_and_explained() {
    needs_quotas
    start_job
    pvmlb log --follow --json >followed &
    matches "$(pvmlb why "$TID")" 'It was spawned there.*node3 +it would run .*; benefit [0-9.]+ s, cost [0-9.]+ s'
    pvmlb migrate "$TID" node3
    matches "$(pvmlb why "$TID")" 'It came from node2: on request'
    add_load node3 3
    eventually grep '"benefit"' followed
    pvmlb log --json | jq -e --arg tid "$TID" 'map(select(.tid == $tid)) | .[0].note == "on request" and .[1].from == "node3" and .[1].benefit > .[1].cost'
    matches "$(on node2 pvmlb log)" $'^TIME +EVENT .*\n[0-9:]+ +move +t8[0-9a-f]+ +node3 +node[12] +[0-9.]+ +[0-9.]+ '
}

is_logged() {
    grep "$1" <(pvmlb log)
}

test_a_dry_run_logs_and_moves_nothing() {
    needs_quotas
    start_job --dry-run
    add_load node2 3
    eventually is_logged "would move *$TID *node2"
    ps_is 'all(.[]; .moves == 0)'
    matches "$(pvmlb run --dry-run spawner spawn spawner 0 '' 3)" node2
    matches "$(pvmlb log)" 'would place .* spawner: [12] on node1, [12] on node3'
}

test_a_report_shows_the_job_and_run_still_ends_as_it_does() {
    start_job --report job.html
    pvmlb migrate "$TID" node3
    touch stop
    wait "$JOB"
    equal "$(xmllint --html --xpath 'concat(count(//rect), " ", count(//path[@class="forecast"]), " ", count(//tr))' job.html 2>/dev/null)" '3 3 2'
    not grep -E 'src=|href=|<script' job.html
    cp "$STAGE/programs/spawner" '<b>&x'
    pvmlb run './<b>&x' count
    eventually eval 'pvmlb report job.html && grep "&#60;b&#62;&#38;x" job.html'
    not grep '<b>' job.html
    exits 7 '^$' pvmlb run --report job.html sh -c 'exit 7'
    exits 143 '^$' pvmlb run --report job.html sh -c 'kill $$'
    exits 1 'output is not a report' pvmlb run --report output touch ran
    exits 1 'cannot write' pvmlb run --report missing/job.html touch ran
    test ! -e ran
}

test_metrics_are_in_prometheus_s_format() {
    pvmlb start
    pvmlb status --prometheus >pvmlb.prom
    not grep -vE '^(# (HELP|TYPE) pvmlb_[a-z_]+ .+|pvmlb_[a-z_]+\{[a-z]+="[^"]*"(,state="[a-z]+")?\} [0-9.e+]+)$' pvmlb.prom
    equal "$(grep -c '^pvmlb_host_state.* 1$' pvmlb.prom)" 3
    ! command -v promtool || promtool check metrics <pvmlb.prom
}

screen_shows() {
    tmux capture-pane -p | grep -E "$1"
}

test_top_survives_small_screens_and_500_hosts() {
    # Hosts that an earlier dispatcher has put to sleep are listed too.
    mkdir -m 700 "$RUNDIR"
    jq -n '[range(4; 501) | { name: "pc\(.)", host: . }]' >"$RUNDIR/asleep"
    echo 'standby = { suspend = "true"; resume = "true"; period = 3600; };' >patient.conf
    start_job -c patient.conf
    exits 1 'needs a terminal' pvmlb top
    export TMUX_TMPDIR=$PWD SHELL=/bin/sh
    tmux new-session -d -x 80 -y 24 'pvmlb top; echo "ended with $?"; pvmlb status | head -3 | cat -v; sleep 99'
    eventually screen_shows "^$TID +spawner +node2"
    screen_shows '^1-[0-9]+/500 hosts +2 tasks'
    eventually screen_shows '^node2 .*(▁|▂|▃|▄|▅|▆|▇|█)'
    for size in '1 1' '7 3' '300 90' '80 24'; do
        tmux resize-window -x "${size% *}" -y "${size#* }"
        sleep 0.1
    done
    tmux send-keys End
    eventually screen_shows '^[0-9]+-500/500 hosts'
    tmux send-keys q
    eventually screen_shows 'ended with 0'
}

in_terminal() {
    SHELL=/bin/sh TERM=xterm script -qec "$1" /dev/null
}

test_colour_is_for_terminals_only() {
    pvmlb start
    pvmlb drain node2
    matches "$(in_terminal 'pvmlb status')" $'\e\\[33mdrained'
    not grep $'\e' <(NO_COLOR=1 in_terminal 'pvmlb status') <(TERM=xterm pvmlb status)
}
