# The installed parts find one another by these relative paths.
relative = $(shell realpath -ms --relative-to='$(1)' '$(2)')
partsdir = $(libdir)/$(PACKAGE)

AM_CPPFLAGS = -I$(srcdir) -include build-config.h -D_GNU_SOURCE $(DEPS_CFLAGS) \
	-DSYSCONFDIR='"$(sysconfdir)"' \
	-DBIN_TO_PKGLIB='"$(call relative,$(bindir),$(partsdir))"' \
	-DSBIN_TO_PKGLIB='"$(call relative,$(sbindir),$(partsdir))"' \
	-DPKGLIB_TO_BIN='"$(call relative,$(partsdir),$(bindir))"' \
	-DPKGLIB_TO_SBIN='"$(call relative,$(partsdir),$(sbindir))"'
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral $(WERROR)
# The two -f options let the forecasting loops be vectorised and fused.
AM_CFLAGS = -std=c11 $(WARNINGS) -pthread -ffp-contract=fast -fno-math-errno

bin_PROGRAMS = pvmlb pvm-primes
sbin_PROGRAMS = pvmlbd
parts_PROGRAMS = libpvmhook.so on
dist_parts_SCRIPTS = cluster/cluster cluster/demo
dist_man_MANS = man/pvmlb.1 man/pvm-primes.1 man/pvmlb.conf.5 man/pvmlb-scenario.5 man/pvmlbd.8
dist_pkgdata_DATA = examples/paper.conf examples/pvmlb.conf
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/pvmlb
dist_doc_DATA = README.md
manualdir = $(docdir)/docs
dist_manual_DATA = $(addprefix docs/, architecture.md availability.md cluster.md development.md faults.md \
	migration.md performance.md prediction.md primes.svg report.png scheduling.md security.md standby.md tuning.md)
noinst_LIBRARIES = libpvmlb.a
EXTRA_DIST = CHANGELOG.md quickstart \
	$(addprefix debian/, changelog control copyright pvmlb.lintian-overrides rules source/format)
CLEANFILES =
ARFLAGS = cr

library_sources = \
	base/base.c base/files.c base/install.c config/configuration.c config/file.c config/print.c \
	config/settings.c config/tree.c migrate/host_kind.c migrate/host_support.c policy/dispatcher.c \
	policy/flights.c policy/group.c policy/grouping.c policy/hosts.c policy/node.c policy/place.c \
	policy/policy.c policy/receivers.c policy/standby.c policy/thresholds.c policy/turns.c policy/worth.c \
	predict/availability.c predict/c45.c predict/evaluator.c predict/forecaster.c predict/gabp.c \
	predict/genetic.c predict/linear.c predict/median.c predict/model.c predict/network.c predict/simple.c \
	predict/store.c predict/timeline.c sense/cgroup.c sense/host.c sense/process.c sense/procfs.c \
	sense/runqueue.c sim/agenda.c sim/daemons.c sim/jobs.c sim/machines.c sim/master.c sim/moves.c \
	sim/peers.c sim/reader.c sim/scenario.c sim/service.c sim/sim.c trace/cell.c trace/history.c \
	trace/layout.c trace/lines.c trace/series.c trace/states.c trace/trace.c wire/channel.c wire/checkup.c \
	wire/cipher.c wire/control.c wire/enlist.c wire/rundir.c wire/task_page.c
libpvmlb_a_SOURCES = $(library_sources)
product_libraries = $(DEPS_LIBS) -lpvm3 -lcsv -lm

pvmlb_SOURCES = \
	cli/avail.c cli/client.c cli/config.c cli/doctor.c cli/drain.c cli/eval.c cli/hostfile.c cli/log.c \
	cli/main.c cli/markup.c cli/options.c cli/plot.c cli/predict.c cli/predict_options.c cli/prometheus.c \
	cli/pvmd.c cli/report.c cli/run.c cli/sim.c cli/startup.c cli/table.c cli/tasks.c cli/timeline.c \
	cli/top.c
pvmlb_LDADD = $(CURSES_LIBS) libpvmlb.a $(product_libraries)

daemon_sources = \
	lbd/chronicle.c lbd/commands.c lbd/daemon.c lbd/descriptor.c lbd/dispatch.c lbd/drain.c lbd/files.c \
	lbd/groups.c lbd/hook_server.c lbd/journal.c lbd/launch.c lbd/listeners.c lbd/members.c lbd/messages.c \
	lbd/monitor.c lbd/moves.c lbd/newcomers.c lbd/peers.c lbd/placing.c lbd/power.c lbd/presence.c \
	lbd/probe.c lbd/queries.c lbd/reach.c lbd/revival.c lbd/roster.c lbd/standby.c lbd/task.c lbd/tasks.c \
	lbd/trainer.c lbd/uplink.c lbd/visits.c lbd/why.c
pvmlbd_SOURCES = $(daemon_sources) lbd/main.c
pvmlbd_LDADD = libpvmlb.a $(product_libraries)

libpvmhook_so_SOURCES = \
	pvmhook/claim.c pvmhook/enrol.c pvmhook/hook.c pvmhook/libpvm.c pvmhook/own_pvmd.c pvmhook/placement.c \
	pvmhook/registration.c pvmhook/spawn.c pvmhook/spawn_request.c wire/rundir.c wire/task_page.c
libpvmhook_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
libpvmhook_so_LDFLAGS = -shared -Wl,-z,defs

pvm_primes_SOURCES = examples/primes/pvm-primes.c
pvm_primes_LDADD = -lpvm3

on_SOURCES = cluster/on.c

# bench is the name of a target too, so it cannot be in EXTRA_DIST.
found_files = $(wildcard $(srcdir)/[a-z]*/*.h $(srcdir)/migrate/*/*.h $(srcdir)/tests/*/*.h $(srcdir)/bench/*)
dist-hook:
	cd $(srcdir) && cp --parents $(filter-out build/%,$(found_files:$(srcdir)/%=%)) $(abspath $(distdir))

# NAMES chooses among the benchmarks; see bench/run.
.PHONY: bench
bench: all
	$(MAKE) install DESTDIR='$(abs_builddir)/bench-stage' >/dev/null
	PATH='$(abs_builddir)/bench-stage$(bindir)':$$PATH $(srcdir)/bench/run $(NAMES)
uninstall-hook:
	-rmdir '$(DESTDIR)$(partsdir)' '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(manualdir)' '$(DESTDIR)$(docdir)'
clean-local:
	rm -rf bench-stage

include migrate/Makefile.inc
include tests/Makefile.inc
