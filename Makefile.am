ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/src/include $(JANSSON_CFLAGS) $(TOOL_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden -pthread

CLEANFILES = $(KERNEL_OBJECTS) pmubench.pc pmubench.1 completion/pmubench
EXTRA_DIST = examples kernels pmubench.ini results scripts \
	src/region/libpmubench.map src/region/pmubench.pc.in \
	$(part_sources) $(wildcard $(part_folders:=/*.h)) \
	$(BATS_TESTS) $(wildcard $(srcdir)/tests/*/*.bash) tests/README.md tests/cli/inspect.html \
	tests/cli/made_up.py tests/cli/made_up_history.py \
	tests/fixtures tests/fuzz tests/install tests/run tests/tap \
	$(wildcard $(srcdir)/tests/unit/*.h)

## What the library and the program share. It needs only libc, libpfm4 and jansson.

noinst_LTLIBRARIES = libcore.la
libcore_la_LIBADD = $(PFM_LIBS) $(JANSSON_LIBS) -lm
libcore_la_SOURCES = \
	src/base/clock.h src/base/error.c src/base/error.h src/base/macros.h \
	src/stats/interval.c src/stats/interval.h src/stats/median.c src/stats/median.h \
	src/stats/random.c src/stats/random.h src/stats/sequential.c src/stats/sequential.h \
	src/stats/student.c src/stats/student.h \
	src/result/comparison.c src/result/comparison.h src/result/document.c \
	src/result/document.h src/result/jsonfile.c \
	src/result/jsonfile.h src/result/layout.c src/result/layout.h src/result/params.c \
	src/result/params.h src/result/record.c src/result/record.h src/result/record_internal.h \
	src/result/record_read.c src/result/record_write.c src/result/result.c src/result/result.h \
	src/result/result_fields.c src/result/row.c src/result/row.h \
	src/perf/backend.c src/perf/backend.h src/perf/cause.c src/perf/cause.h \
	src/perf/row_builder.c src/perf/row_builder.h \
	src/perf/measurand.c src/perf/read_instructions.h src/event/event.c src/event/event.h \
	src/event/eventlist.c src/event/generic.c src/perf/group.c src/perf/group.h \
	src/event/lookup.c src/event/lookup.h src/perf/mmap_page.h src/event/pfm.c \
	src/event/resolve.c src/event/resolve.h src/perf/ring.c src/perf/ring.h \
	src/perf/schedule.c src/perf/schedule.h src/event/spec.c src/event/sysfs.c \
	src/event/sysfs.h src/event/target.c src/event/target.h src/event/terms.c \
	src/event/tracepoint.c src/perf/trial.c \
	src/event/cpus.c src/event/cpus.h src/event/hybrid.c src/event/hybrid.h \
	src/event/hypervisor.c src/event/hypervisor.h \
	src/perf/arm_events.c src/perf/arm_events.h src/perf/self_check.c src/perf/self_check.h \
	src/perf/trial_work.c src/perf/trial_work.h \
	src/perf/descriptors.h src/perf/group_set.c src/perf/group_set.h \
	src/region/durations.c src/region/durations.h src/region/rows.c src/region/totals_internal.h \
	src/result/calls.h src/result/profile.c src/result/profile.h \
	src/region/totals.c src/region/totals.h src/region/shm.c src/region/shm.h

## The library

lib_LTLIBRARIES = libpmubench.la
pkginclude_HEADERS = src/include/pmubench/kernel.h src/include/pmubench/pmubench.h
libpmubench_la_SOURCES = \
	src/region/calibration.c src/region/calibration.h src/region/thread.c src/region/thread.h \
	src/region/api.h src/region/host.c src/region/host.h src/region/marker.c \
	src/region/marker.h src/region/save.c src/region/save.h src/region/session.c
libpmubench_la_LIBADD = libcore.la
# It is never unloaded, since threads that have used it call back into it as they end.
libpmubench_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/region/libpmubench.map
EXTRA_libpmubench_la_DEPENDENCIES = src/region/libpmubench.map

pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = pmubench.pc
pmubench.pc: src/region/pmubench.pc.in Makefile
	$(AM_V_GEN)sed -e 's|[@]prefix@|$(prefix)|' -e 's|[@]libdir@|$(libdir)|' \
		-e 's|[@]includedir@|$(includedir)|' -e 's|[@]VERSION@|$(VERSION)|' \
		-e 's|[@]LIBS@|$(libcore_la_LIBADD) -pthread|' $< >$@

## The program

bin_PROGRAMS = pmubench
pmubench_SOURCES = src/cli/main.c
pmubench_LDADD = $(PARTS)
PARTS = $(KERNEL_OBJECTS) libparts.a libcore.la $(TOOL_LIBS) -ldl

# Every other source of src/, as an archive that the unit tests link too. The folders are among its
# prerequisites, so that a deleted file leaves it.
noinst_LIBRARIES = libparts.a
libparts_a_SOURCES =
libparts_a_LIBADD = $(part_objects)
libparts_a_DEPENDENCIES = $(part_objects) $(part_folders)
part_folders := $(shell find $(srcdir)/src -type d ! -name plugin ! -name '.*')
part_sources = $(filter-out $(pmubench_SOURCES) $(libcore_la_SOURCES) $(libpmubench_la_SOURCES), \
	$(patsubst $(srcdir)/%,%,$(sort $(wildcard $(part_folders:=/*.[cS])))))
part_objects = $(part_sources:src/%=parts/%.o)
parts/%.o: src/%
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(COMPILE) -MMD -MP -c -o $@ $<
-include $(part_objects:.o=.d)
mostlyclean-local:
	rm -rf parts

# QEMU loads it. It is built as a program, since libtool would add a .la file and a static library.
pkglibexec_PROGRAMS = qemu-plugin.so
qemu_plugin_so_SOURCES = \
	src/source/simulator/decode.c src/source/simulator/cache_model.c src/source/simulator/plugin/counter.c \
	src/source/simulator/plugin/counter.h src/source/simulator/plugin/frames.c \
	src/source/simulator/plugin/frames.h src/source/simulator/plugin/mailbox.c \
	src/source/simulator/plugin/mailbox.h src/source/simulator/plugin/plugin.c \
	src/source/simulator/plugin/qemu_api.h
qemu_plugin_so_CFLAGS = $(AM_CFLAGS) -fPIC -fno-plt
qemu_plugin_so_LINK = $(CCLD) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,undefs -o $@
qemu_plugin_so_LDADD =

parts/kernel/header.S.o: $(srcdir)/src/include/pmubench/kernel.h

# The one object that knows where things are; it is rebuilt when the prefix changes.
parts/util/files.c.o: Makefile
PATH_DEFINES = -DPMB_DATA_DIR='"$(pkgdatadir)"' -DPMB_LIBEXEC_DIR='"$(pkglibexecdir)"' \
	-DPMB_BUILD_DIR='"$(abs_builddir)"' -DPMB_SOURCE_DIR='"$(abs_srcdir)"'
parts/util/files.c.o: private AM_CPPFLAGS += $(PATH_DEFINES)

# Every file of kernels/$(ARCH) is a built-in kernel. Nothing refers to their records, so an archive
# would drop them: the object is linked directly.
KERNEL_OBJECTS = kernel-library.o
kernel_folder = $(srcdir)/kernels/$(ARCH)
kernel-library.o: $(kernel_folder) $(wildcard $(kernel_folder)/* $(srcdir)/kernels/*.h)
	$(AM_V_GEN)$(CCAS) -DPMB_BUILTIN -r -nostdlib -o $@ $(sort $(wildcard $(kernel_folder)/*.S))

## Data and documents

nobase_dist_pkgdata_DATA = \
	events/basic.json events/branch.json events/cache.json events/frontend.json \
	events/function.json events/stores.json events/tlb.json events/topdown.json \
	events/cpu/models.json scripts/lib/fetch-guest.bash scripts/lib/private-apt.bash

dist_bin_SCRIPTS = scripts/run-on-hosts

# In the folders of the source tree, so that their links hold.
nobase_dist_doc_DATA = LICENSE $(wildcard $(srcdir)/*.md $(srcdir)/docs/*.*) examples/regions.c

# The man page is made by running the program, which a cross-build cannot do.
if NATIVE
nodist_man1_MANS = pmubench.1
endif
pmubench.1: pmubench$(EXEEXT) scripts/lib/manual
	$(AM_V_GEN)$(srcdir)/scripts/lib/manual ./pmubench '$(docdir)' >$@.new && mv $@.new $@

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = completion/pmubench
completion/pmubench: scripts/lib/completion.bash
	$(AM_V_GEN)$(MKDIR_P) completion && cat $< >$@

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# scripts/guest cross-builds there.
distclean-local:
	rm -rf guest configured

## Tests. Each cmocka test and each bats test is one line of `make check`.

UNIT_TESTS = \
	tests/unit/test_compare tests/unit/test_cycles tests/unit/test_doctor tests/unit/test_experiment \
	tests/unit/test_findings tests/unit/test_gate tests/unit/test_heats tests/unit/test_hybrid \
	tests/unit/test_bisect tests/unit/test_insn tests/unit/test_durations tests/unit/test_kallsyms \
	tests/unit/test_kernel_build tests/unit/test_kernel_call tests/unit/test_kernel_library \
	tests/unit/test_kernel_source tests/unit/test_known_answers tests/unit/test_layout \
	tests/unit/test_metrics tests/unit/test_mmap_page tests/unit/test_names \
	tests/unit/test_regions tests/unit/test_result tests/unit/test_sampling \
	tests/unit/test_schedule tests/unit/test_self_check tests/unit/test_simulator tests/unit/test_valgrind \
	tests/unit/test_statistics tests/unit/test_steps tests/unit/test_text tests/unit/test_topology \
	tests/unit/test_survey tests/unit/test_units tests/unit/test_usage
# The slowest come first, so that no core waits for them at the end.
BATS_TESTS = \
	tests/guest/simulate.bats tests/guest/insn.bats tests/guest/ab.bats \
	tests/guest/counters.bats tests/guest/doctor.bats tests/guest/events.bats \
	tests/guest/faults.bats tests/guest/kernels.bats tests/guest/layout.bats \
	tests/guest/other_cpus.bats tests/guest/programs.bats tests/guest/run.bats \
	tests/guest/running.bats tests/guest/script.bats \
	tests/cli/ab.bats tests/cli/ab_cmd.bats tests/cli/ab_relink.bats tests/cli/bench.bats \
	tests/cli/best.bats tests/cli/bisect.bats tests/cli/call.bats tests/cli/compare.bats \
	tests/cli/contents.bats tests/cli/dead_code.bats tests/cli/descriptor_limit.bats \
	tests/cli/docs.bats tests/cli/doctor.bats tests/cli/est_cycles.bats tests/cli/events.bats \
	tests/cli/export.bats tests/cli/faults.bats tests/cli/hardware.bats tests/cli/help.bats \
	tests/cli/history.bats tests/cli/history_report.bats tests/cli/host_beside_guest.bats \
	tests/cli/hosts.bats tests/cli/html.bats tests/cli/insn.bats tests/cli/isolation.bats \
	tests/cli/kernels.bats tests/cli/layout.bats tests/cli/layout_compare.bats \
	tests/cli/layout_debug.bats tests/cli/layout_example.bats tests/cli/layout_inlining.bats \
	tests/cli/layout_rust.bats tests/cli/layout_sample.bats tests/cli/left_running.bats \
	tests/cli/options.bats tests/cli/output.bats tests/cli/page_state.bats tests/cli/plot.bats \
	tests/cli/profile.bats tests/cli/region_calls.bats tests/cli/regions.bats \
	tests/cli/report.bats tests/cli/run.bats tests/cli/running.bats tests/cli/sets.bats \
	tests/cli/simulate.bats tests/cli/simulate_ab.bats tests/cli/simulate_faults.bats \
	tests/cli/simulate_programs.bats tests/cli/simulate_reports.bats \
	tests/cli/standard_input.bats tests/cli/stat.bats tests/cli/suite.bats \
	tests/cli/suite_file.bats tests/cli/suite_namesakes.bats tests/cli/suite_trees.bats \
	tests/cli/survey.bats tests/cli/terminal.bats tests/cli/vendor_tables.bats \
	tests/cli/windows.bats

LDADD = $(PARTS) $(CMOCKA_LIBS)
FAKES = tests/unit/fake_pmu.c
tests_unit_test_doctor_SOURCES = tests/unit/test_doctor.c $(FAKES)
tests_unit_test_hybrid_SOURCES = tests/unit/test_hybrid.c $(FAKES)
tests_unit_test_kernel_source_SOURCES = tests/unit/test_kernel_source.c $(FAKES)
tests_unit_test_known_answers_SOURCES = tests/unit/test_known_answers.c $(FAKES)
tests_unit_test_metrics_SOURCES = tests/unit/test_metrics.c $(FAKES)
tests_unit_test_names_SOURCES = tests/unit/test_names.c $(FAKES)
tests_unit_test_schedule_SOURCES = tests/unit/test_schedule.c $(FAKES)
tests_unit_test_self_check_SOURCES = tests/unit/test_self_check.c $(FAKES)
tests_unit_test_regions_LDADD = libpmubench.la $(LDADD)

# Programs that bats tests run.
TEST_TOOLS = \
	tests/tools/can_count tests/tools/can_get tests/tools/declared tests/tools/hold_counters \
	tests/tools/marked tests/tools/refuse_perf tests/tools/server tests/tools/workload
tests_tools_can_get_LDADD =
tests_tools_can_count_LDADD =
tests_tools_declared_LDADD = $(PARTS)
tests_tools_hold_counters_LDADD =
tests_tools_marked_LDADD = libpmubench.la
tests_tools_marked_LDFLAGS = -no-install
tests_tools_refuse_perf_LDADD =
tests_tools_server_LDADD =
tests_tools_workload_LDADD =
# These are measured, and a sanitizer would add page faults for each page and each thread.
KNOWN_COST = tests/tools/server tests/tools/server.o tests/tools/workload tests/tools/workload.o
$(KNOWN_COST): override CFLAGS += -fno-sanitize=all
.PHONY: test-tools
test-tools: $(TEST_TOOLS)

check_PROGRAMS = $(TEST_TOOLS)
TESTS = $(BATS_TESTS)
if HAVE_CMOCKA
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
else
check-local:
	@echo 'The unit tests need cmocka: install it and run configure again.' >&2; exit 1
endif
HOST_TESTS = $(filter-out tests/guest/%,$(BATS_TESTS)) $(UNIT_TESTS)
TEST_EXTENSIONS = .bats
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(top_srcdir)/tests/tap
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = $(LOG_COMPILER)
AM_TESTS_ENVIRONMENT = export PMUBENCH_SRC='$(abs_top_srcdir)' \
	PMUBENCH_BUILD='$(abs_top_builddir)' PMUBENCH='$(abs_top_builddir)/pmubench' CC='$(CC)';

# For scripts/fuzz, in a folder that it has configured.
%/fuzzer: tests/fuzz/%.c tests/fuzz/selecting.h $(filter-out -%,$(PARTS))
	$(AM_V_at)$(MKDIR_P) $*
	$(AM_V_CCLD)$(LIBTOOL) --quiet --tag=CC --mode=link $(COMPILE) $(PATH_DEFINES) \
		-fsanitize=fuzzer -o $@ $< $(PARTS)

# For scripts/lint, which runs in the source folder.
.PHONY: print-flags
print-flags: $(BUILT_SOURCES)
	@printf '%s\n' $(DEFS) $(PATH_DEFINES) $(foreach flag,-I. $(AM_CPPFLAGS) $(AM_CFLAGS), \
		$(if $(filter -I%,$(flag)),'-I$(abspath $(flag:-I%=%))',$(flag)))

## Tests of what was installed

installcheck-local: installcheck-program installcheck-library
.PHONY: installcheck-program installcheck-library

installcheck-program:
	PMUBENCH='$(DESTDIR)$(bindir)/pmubench' PMUBENCH_SHARE='$(DESTDIR)$(datadir)' CC='$(CC)' \
		bats --print-output-on-failure $(srcdir)/tests/install/installed.bats

# Builds the example as a user would, with each library that was installed, and runs it both ways.
INSTALLED_FLAGS = PKG_CONFIG_PATH='$(DESTDIR)$(pkgconfigdir)' PKG_CONFIG_SYSROOT_DIR='$(DESTDIR)' \
	$(PKG_CONFIG) --cflags --libs pmubench
BUILD_EXAMPLE = $(CC) $(CFLAGS) $(LDFLAGS) -o installed-example $(srcdir)/examples/regions.c
TRY_EXAMPLE = export LD_LIBRARY_PATH='$(DESTDIR)$(libdir)' && \
	./installed-example installed-example.json && \
	'$(DESTDIR)$(bindir)/pmubench' report installed-example.json | grep first-touch && \
	'$(DESTDIR)$(bindir)/pmubench' stat -e page-faults -- ./installed-example | grep second-touch
installcheck-library:
	if test -e '$(DESTDIR)$(libdir)/libpmubench.so'; then \
		$(BUILD_EXAMPLE) $$($(INSTALLED_FLAGS)) && $(TRY_EXAMPLE); fi
	if test -e '$(DESTDIR)$(libdir)/libpmubench.a'; then \
		$(BUILD_EXAMPLE) $$($(INSTALLED_FLAGS) --static | sed 's/-lpmubench/-l:libpmubench.a/') && \
		$(TRY_EXAMPLE); fi
	rm installed-example installed-example.json
