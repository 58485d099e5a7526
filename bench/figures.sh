# shellcheck shell=bash
# Collects readings by name, and prints medians beside one another.

note() {
    echo "$2" >>"readings.$1"
}

median() {
    sort -g "readings.$1" | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# compare LABEL UNIT READINGS BASELINE-READINGS
compare() {
    awk -v label="$1" -v unit="$2" -v ours="$(median "$3")" -v base="$(median "$4")" \
        'BEGIN { printf "%-44s %9.3f %-4s against %9.3f  ratio %5.2f\n", label, ours, unit, base, ours / base }'
}

# converse NAME COMMAND...: starts a probe that takes cues. Its first line is left in FIRST[NAME].
declare -A CUES ANSWERS FIRST
converse() {
    local cues answers
    mkfifo "$1.in" "$1.out"
    "${@:2}" <"$1.in" >"$1.out" &
    exec {cues}>"$1.in" {answers}<"$1.out"
    CUES[$1]=$cues ANSWERS[$1]=$answers
    read -ru "$answers" "FIRST[$1]"
}

answer() {
    read -ru "${ANSWERS[$1]}"
    echo "$REPLY"
}

cue() {
    echo >&"${CUES[$1]}"
    answer "$1"
}

move() {
    pvmlb migrate "${FIRST[$1]}" "$2" >/dev/null
}
