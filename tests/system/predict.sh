# shellcheck shell=bash
# cluster: --no-pvm 100

# A pattern of seven samples, with some noise.
make_trace() {
    awk -v rows="$1" 'BEGIN { srand(1); print "seconds,value"; for (i = 0; i < rows; i++) print 2 * i "," (i % 7 < 3) * 3 + int(1.2 * rand()) }'
}

test_replay_is_repeatable_and_never_looks_ahead() {
    make_trace 400 >trace.csv
    awk -F, -v OFS=, 'NR > 301 { $2 = 9 } 1' trace.csv >altered.csv
    for model in auto ga-bp ar nlms; do
        pvmlb predict replay --model $model --horizon 3 trace.csv >replayed
        equal "$(cut -d, -f1,2 replayed | cksum)" "$(cksum <trace.csv)"
        equal "$(head -5 replayed | cut -d, -f3 | xargs)" "forecast $(sed -n 2p trace.csv | cut -d, -f2)"
        equal "$(pvmlb predict replay --model $model --horizon 3 - <trace.csv | cksum)" "$(cksum <replayed)"
        # Row 301 is the first that differs, so the forecast of row 304 is.
        equal "$(pvmlb predict replay --model $model --horizon 3 altered.csv | paste -d, - replayed | awk -F, '$3 != $6 { print NR - 1; exit }' | awk '{ print ($1 >= 304) }')" 1
    done
    [[ $(pvmlb predict replay --model ga-bp --seed 2 trace.csv) != $(pvmlb predict replay --model ga-bp trace.csv) ]]
}

test_a_gap_keeps_its_row() {
    equal "$(printf '0,1\n1,\n2,5\n3,2\n' | pvmlb predict replay --model last - | xargs)" "seconds,value,forecast 0,1, 1,,1 2,5,1 3,2,5"
    exits 1 '-:2: .*not a load' pvmlb predict replay - <<<$'0,1\n1,-1'
    exits 2 'model must be' pvmlb predict replay --model oracle -
    exits 2 'horizon must be a whole number' pvmlb predict replay --horizon 0 -
    exits 2 'predict replay' pvmlb predict
}

test_eval_agrees_with_replay_and_draws() {
    make_trace 400 >'a <b>&.csv'
    pvmlb predict eval --json --plot plot.svg a*.csv >scores
    equal "$(jq -r '.models[] | select(.model == "ga-bp") | .mae' <scores | xargs printf %.4f)" \
        "$(pvmlb predict replay --model ga-bp a*.csv | awk -F, 'NR > 201 { total += $2 > $3 ? $2 - $3 : $3 - $2 } END { printf "%.4f", total / 200 }')"
    jq -e '.models | .[0].model == "last" and .[0].ratio == 1 and .[-1].ratio < 0.5' <scores
    xmllint --noout plot.svg
    equal "$(grep -c '<polyline' plot.svg)" 2
    matches "$(pvmlb predict eval a*.csv a*.csv)" '^MODEL +MAE +RMSE +RELATIVE +RATIO'
    exits 1 'not an SVG' pvmlb predict eval --plot scores a*.csv
    exits 1 'too few rows' pvmlb predict eval - <<<0,1
}

first_errors() {
    pvmlb predict replay --model ga-bp "$@" | awk -F, 'NR > 22 && NR < 60 { total += $2 > $3 ? $2 - $3 : $3 - $2 } END { print int(total) }'
}

test_a_trained_model_is_repeatable_and_gives_a_head_start() {
    make_trace 1500 >trace.csv
    exits 0 'genetic algorithm 100%.*back-propagation +100%' pvmlb predict train --threads 1 -o one trace.csv
    pvmlb predict train --threads 3 -o three trace.csv
    cmp one three
    (($(first_errors --load one trace.csv) < $(first_errors trace.csv)))
    exits 1 'not replaced' pvmlb predict train -o trace.csv trace.csv
    exits 1 'too few' pvmlb predict train - <<<$'0,1\n1,2'
}

test_the_locale_changes_nothing() {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
    local -a german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
    equal "$("${german[@]}" printf %.1f 1)" 1,0
    make_trace 100 >trace.csv
    pvmlb predict train -o plain trace.csv
    "${german[@]}" pvmlb predict train -o german trace.csv
    cmp plain german
    equal "$("${german[@]}" pvmlb predict replay --load german trace.csv)" "$(pvmlb predict replay --load plain trace.csv)"
}

test_the_daemon_loads_a_model_and_reports_a_damaged_one() {
    local model=.local/state/pvmlb/model-node1.json
    pvmlb start
    make_trace 300 | pvmlb predict train -
    eventually grep 'loaded the models learnt from 300 samples' "$RUNDIR/log"
    pvmlb stop
    truncate -s 500 $model
    pvmlb start
    exits 0 'model-node1.json: it is damaged' pvmlb status
    status_is '.hosts[0].forecast >= 0'
    [[ -s $model.unusable ]]
}

test_record_writes_what_replay_reads() {
    needs_quotas
    add_load node1 2
    sleep 0.3
    pvmlb predict record --period 0.05 --count 9 recorded.csv
    equal "$(wc -l <recorded.csv)" 10
    (($(pvmlb predict replay recorded.csv | cut -d, -f2 | grep -c '^[2-9]') >= 8))
    exits 1 'exists already' pvmlb predict record --count 1 recorded.csv
}
