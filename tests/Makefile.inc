SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all

checked_sources = $(library_sources) $(daemon_sources) cli/hostfile.c pvmhook/hook.c pvmhook/libpvm.c \
	pvmhook/spawn_request.c
fuzz_sources = tests/fuzz/files.c tests/fuzz/spawn.c tests/fuzz/targets.c tests/fuzz/wire.c
if MIGRATION
checked_sources += migrate/door.c migrate/image_receive.c migrate/link.c migrate/mend.c migrate/pool.c migrate/sys.c
fuzz_sources += tests/fuzz/image.c
endif

check_LIBRARIES = tests/libchecked.a tests/libsupport.a
tests_libchecked_a_SOURCES = $(checked_sources)
tests_libchecked_a_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
tests_libsupport_a_SOURCES = tests/programs/support.c

check_PROGRAMS = tests/unit-tests
tests_unit_tests_SOURCES = $(fuzz_sources) \
	tests/unit/availability.c tests/unit/channel.c tests/unit/config.c tests/unit/dispatcher.c tests/unit/fuzz.c \
	tests/unit/group.c tests/unit/main.c tests/unit/network.c tests/unit/place.c tests/unit/predict.c \
	tests/unit/sense.c tests/unit/sim.c tests/unit/standby.c tests/unit/text.c tests/unit/trace.c
tests_unit_tests_CFLAGS = $(AM_CFLAGS) $(SANITIZE) $(CMOCKA_CFLAGS)
tests_unit_tests_LDADD = tests/libchecked.a $(product_libraries) $(CMOCKA_LIBS)

# Plain PVM programs. Their sources are found by name.
AM_DEFAULT_SOURCE_EXT = .c
LDADD = tests/libsupport.a -lgpvm3 -lpvm3 -lm
test_programs = \
	tests/programs/messages tests/programs/process tests/programs/spawner tests/programs/starter \
	tests/programs/steps
check_PROGRAMS += $(test_programs)

# For the faults.
check_PROGRAMS += tests/programs/meddler tests/programs/relay tests/programs/severer tests/programs/stranger \
	tests/programs/pvmlbd-tsan
tests_programs_stranger_LDADD = tests/libsupport.a libpvmlb.a $(product_libraries)
tests_programs_pvmlbd_tsan_SOURCES = $(library_sources) $(pvmlbd_SOURCES)
tests_programs_pvmlbd_tsan_CFLAGS = $(AM_CFLAGS) -fsanitize=thread
tests_programs_pvmlbd_tsan_LDADD = $(product_libraries)

# The same programs, linked in the other ways that users' programs are.
link_variant = $(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) -I. $(AM_CFLAGS) -O2 -o $@ $< $(srcdir)/tests/programs/support.c
tests/programs/%-archive: tests/programs/%.c tests/libsupport.a
	$(link_variant) -no-pie -l:libgpvm3.a -l:libpvm3.a -ltirpc -lm
tests/programs/%-static: tests/programs/%.c tests/libsupport.a
	$(link_variant) -static -lpvm3 -ltirpc
tests/programs/%-sanitized: tests/programs/%.c tests/libsupport.a
	$(link_variant) -fsanitize=address -lpvm3
tests/programs/library-%.so: tests/programs/library.c tests/libsupport.a
	$(AM_V_CCLD)$(CC) $(AM_CFLAGS) -shared -fPIC -DLIBRARY_VERSION='"$*"' -o $@ $<
tests/programs/streams: tests/programs/streams.cc tests/libsupport.a
	$(AM_V_GEN)g++ -std=c++17 -Wall -Wextra $(WERROR) -O2 -o $@ $< -lpvm3
tests/programs/fortran: tests/programs/fortran.f90 tests/libsupport.a
	$(AM_V_GEN)gfortran -Wall -Wextra $(WERROR) -O2 -o $@ $< -lfpvm3 -lpvm3

test_variants = $(addprefix tests/programs/, \
	messages-archive process-archive spawner-archive starter-archive spawner-static spawner-sanitized \
	library-home.so library-away.so streams fortran)
check_DATA = $(test_variants)
CLEANFILES += $(test_variants)
EXTRA_DIST += tests/fuzz/libfuzzer.c tests/fuzz/run tests/handover.pml tests/run tests/faults.sh tests/support.sh tests/system \
	$(addprefix tests/programs/, fortran.f90 interpreted.sl library.c streams.cc)

# ONLY is a pattern for the names of the tests to run.
check-local: all $(check_PROGRAMS) $(check_DATA)
	@MAKE='$(MAKE)' $(srcdir)/tests/run '$(bindir)' '$(partsdir)' '$(ONLY)'

# Needs clang and its runtime. FUZZ_TARGETS chooses among the parsers.
FUZZ_SECONDS = 600
CLEANFILES += tests/fuzzer
tests/fuzzer: $(checked_sources) $(fuzz_sources) tests/fuzz/libfuzzer.c
	$(AM_V_GEN)mkdir -p tests && clang $(AM_CPPFLAGS) -I. -std=c11 -g -O1 -fsanitize=fuzzer $(SANITIZE) -o $@ $^ $(product_libraries)
.PHONY: fuzz
fuzz: tests/fuzzer
	$(srcdir)/tests/fuzz/run tests/fuzzer $(FUZZ_SECONDS) $(FUZZ_TARGETS)
