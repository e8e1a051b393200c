# What the tests of `stat -p`, `--duration` and `-I` share.

export SERVER=$PMUBENCH_BUILD/tests/tools/server

# The intervals of each round add up to its sample, in each row that is not a ratio.
export ADDS_UP='.rows[] | select(.series and .per) | .series as $s | .samples | to_entries[] | .key as $r |
    .value == ([range($s.values | length) | select($s.rounds[.] == $r) | $s.values[.]] | add)'

# total EVENT: a jq filter for the sum of its modes.
total() {
    echo "([.rows[] | select(.event == \"$1\") | .value] | add)"
}
