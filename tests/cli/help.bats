#!/usr/bin/env bats
# --help, and the man page and bash completion that are made from it.
load helpers

commands() {
    pmubench --help | sed -n '/^Commands:$/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# The long options of a subcommand, found more loosely than the man page and completion find them.
options_of() {
    pmubench "$1" --help | grep -E '^ +-' | cut -c 1-28 | grep -oE -- '^ *(-., )?--[a-z0-9-]+' |
        sed 's/.* //'
}

# completions LINE: what bash would offer at its end.
completions() {
    # shellcheck source=../../scripts/lib/completion.bash
    . "$PMUBENCH_SRC/scripts/lib/completion.bash"
    COMP_LINE=$1 COMP_POINT=${#1} _pmubench pmubench "${1##*[ =:]}"
    echo "${COMPREPLY[*]}"
}

@test "every subcommand's help has examples, whose options exist" {
    local command example used option
    equals "$(commands | xargs)" 'run insn stat ab suite bisect history compare report plot layout list encode survey doctor'
    for command in $(commands); do
        exits 0 pmubench "$command" --help
        example=$(sed -n '/^Examples:$/,$p' <<<"$output" | grep "^  pmubench $command")
        used=$(sed -E "s/'[^']*'//g; s/ (--|\|) .*//" <<<"$example" | grep -oE ' --[a-z-]+' | xargs)
        for option in $used; do
            contains " $(options_of "$command" | xargs) " " $option "
        done
    done
}

@test "the man page formats cleanly, and has every option under its subcommand" {
    needs man
    local command option section
    exits 0 env LC_ALL=C.UTF-8 MANWIDTH=200 man --warnings -l "$PMUBENCH_BUILD/pmubench.1"
    equals "$stderr" ''
    for command in $(commands); do
        section=$(sed -n "/^PMUBENCH ${command^^}\$/,/^[A-Z]/p" <<<"$output")
        contains "$section" Examples
        for option in $(options_of "$command" | grep -vx -- --help); do
            contains "$section" "$option"
        done
    done
}

@test "the help lists just the formats that a subcommand takes" {
    local command format listed
    for command in 'layout none' 'bisect good bad' 'history old..new -o folder'; do
        listed=" $(completions "pmubench ${command%% *} --format ") "
        for format in $(completions 'pmubench report --format '); do
            # shellcheck disable=SC2086
            exits 2 pmubench $command --format "$format"
            if [[ $listed == *" $format "* ]]; then
                lacks "$stderr" 'cannot hold'
            else
                contains "$stderr" 'cannot hold'
            fi
        done
    done
}

@test "completion offers subcommands and every option" {
    equals "$(completions 'pmubench r')" 'run report'
    local command
    for command in $(commands); do
        equals "$(completions "pmubench $command --")" "$(options_of "$command" | xargs)"
    done
}

@test "completion offers kernels, events and sets" {
    equals "$(completions 'pmubench run store_l')" store_line
    equals "$(completions 'pmubench ab old.S load_l')" load_line
    equals "$(completions 'pmubench run -s sto')" stores
    contains "$(completions 'pmubench stat --events=page-f')" page-faults
    contains "$(completions 'pmubench run -e cycles:u,page-f')" u,page-faults
    contains "$(completions 'pmubench encode task-')" task-clock
    equals "$(completions 'pmubench list ')" 'kernels events sets cpus'
}

@test "completion offers an option's choices, and leaves file names to bash" {
    equals "$(completions 'pmubench run --pages ')" 'small thp hugetlb'
    equals "$(completions 'pmubench run --variant NoInit,st')" NoInit,StoreInit
    equals "$(completions 'pmubench run --format=c')" csv
    equals "$(completions 'pmubench run -o s')" ''
    equals "$(completions 'pmubench stat -- gzip --')" ''
}
