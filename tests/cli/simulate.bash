# What the tests of `run --simulate` share.
# shellcheck disable=SC2016,SC2034 # jq is full of dollars, and other files use these.

SMALL=(--size 64K -r 1)

# In jq: of(BENCHMARK; VARIANT; PHASE; EVENT; MODE) gives those rows; "" stands for any.
ROWS='def is($wanted): $wanted == "" or . == $wanted;
    def of($b; $v; $p; $e; $m): .rows[] | select((.benchmark | is($b)) and (.variant | is($v))
        and (.phase | is($p)) and (.event | is($e)) and (.mode | is($m)));
    def main($e; $m): of(""; ""; "main"; $e; $m);
    def near($right; $within): .value != null and (.value - $right | fabs) <= $within;'

# For a run at two sizes, whose difference leaves out what a call does once. $declared holds what
# tests/tools/declared prints.
DECLARED_AND_FOUND='[.rows[] | select(.phase == "main" and .source == "simulated" and .mode == "user")]
    | group_by([.benchmark, .event]) | map(. as [$small, $large] | {
        name: "\($small.benchmark) \($small.event)",
        declared: ($declared[] | select(.name == $small.benchmark)[$small.event] | values),
        found: (($large.samples[0] - $small.samples[0]) / ($large.divisor - $small.divisor))})'

# shows FILTER [FILE]: `holds`, with the functions above.
shows() {
    holds "$ROWS $1" "${@:2}"
}

# c_kernel NAME STATEMENTS: writes NAME.c. Only in the simulator is a kernel's parent process 1.
c_kernel() {
    printf '#include <%s.h>\n' pthread signal stdio stdlib string unistd >"$1.c"
    printf '#define SIMULATED (getppid() == 1)\n' >>"$1.c"
    printf 'void kernel(char *begin, char *end, long stride) { %s }\n' "$2" >>"$1.c"
}
STORE_LOOP='for (; begin < end; begin += stride) *(volatile char *)begin = 1;'
