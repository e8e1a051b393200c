#!/usr/bin/env bats
# Events, metrics and `doctor` on a real PMU driver, whose L1D_CACHE_REFILL runs and reads zero.
load helpers

setup_file() {
    boot --program tests/tools/hold_counters <<'END'
small='--size 1M -r 3 --variant NoInit --format json'
record doctor pmubench doctor -r 3 --format json
record names pmubench run $small -e INST_RETIRED:u,r08:u,cpu/event=8,name=mine/u,armv8_pmuv3/inst_retired/u
record ipc pmubench run $small -e r08,r11,r00 --metric ipc=instructions/cycles
record held hold_counters 6 pmubench run $small -e page-faults --metric ipc=instructions/cycles
record as-root pmubench list events --format json
record forbidden as_user pmubench list events --format json
record doctor-forbidden as_user pmubench doctor -r 1 --format json
mount -t tracefs nodev /sys/kernel/tracing
record tracepoint pmubench run $small -e kmem:mm_page_alloc
END
    boot --qemu-cpu cortex-a35 <<'END'
record unknown pmubench run --size 1M -r 1 --format json
END
    boot --qemu-cpu cortex-a76 <<'END'
record a76 pmubench run --size 1M -r 1 --variant NoInit --format json
END
}

@test "doctor grades instructions exact, and catches the counter that reads zero" {
    replay 1 doctor
    holds '.passed == false'
    holds '.events[] | select(.event == "instructions") | .grade == "exact"'
    holds '.events[] | select(.event == "L1D_CACHE_REFILL") | .grade == "reads zero"'
    holds '.conditions[] | select(.name == "counters") | .detail | endswith(": 6")'
    holds '.conditions[] | select(.name == "user-space-reads") | .status == "ok"'
}

@test "four spellings of one event count the same, and the PMU passes the check in every run" {
    replay 0 names
    holds '[.rows[] | select(.source == "counted") | .value - 4 | fabs < 0.002] == [true, true, true, true]'
    holds '.machine.pmu == "armv8_pmuv3" and all(.notes[]; .code != "untrustworthy-pmu")'
}

@test "a metric's inputs share a pass among more events than counters" {
    replay 0 ipc
    holds '[.rows[] | select(.event == "ipc") | .pass != null and (.value - 1 | fabs < 0.001)] == [true, true]'
}

@test "no ratio comes from a counter that another user holds" {
    replay 0 held
    holds '.rows[] | select(.event == "ipc") | .value == null and .reason.code == "missing-input"'
}

@test "list events goes by a trial open, and names the paranoid level and the remedy" {
    replay 0 as-root
    holds '.[] | select(.name == "instructions") | .available'
    holds '.[] | select(.name == "l2_request") | .reason.code == "unsupported"'
    replay 0 forbidden
    holds '.[] | select(.name != "cpu-time" and .origin != "simulated") | .available == false'
    holds '.[] | select(.name == "instructions") | .reason.message | test("perf_event_paranoid is 3.*sysctl")'
}

@test "doctor gives a plain user the remedy, and passes nothing that it could not count" {
    replay 0 doctor-forbidden
    holds '.conditions[] | select(.name == "permissions") | .remedy | contains("perf_event_paranoid=")'
    holds '.events[] | select(.event != "page-faults") | .grade == "untested"'
}

@test "a tracepoint counts one allocation a page, in kernel mode" {
    replay 0 tracepoint
    holds '[.rows[] | select(.event == "kmem:mm_page_alloc") | .value * 64 | round] == [0, 1]'
}

@test "on a CPU that libpfm does not know, the main job counts instructions and says so" {
    replay 0 unknown
    holds '.rows[] | select(.event == "instructions" and .mode == "user") | .value - 4 | fabs < 0.002'
    contains "$stderr" 'libpfm does not know this CPU'
}

@test "an emulated Cortex-A76 gets no zeros for the events that only the real one has" {
    replay 0 a76
    holds '.rows[] | select(.event == "instructions" and .mode == "user") | .value - 4 | fabs < 0.002'
    holds '.events[] | select(.name == "stores") | .config == "0x71"'
    holds '.rows[] | select(.event | IN("stores", "l2_rfo", "l2_rfo_miss"))
           | .value == null and .reason.code == "unsupported"'
}
