SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all

check_LIBRARIES = tests/libchecked.a tests/libsupport.a
tests_libchecked_a_SOURCES = $(library_sources) cli/hostfile.c lbd/messages.c
tests_libchecked_a_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
tests_libsupport_a_SOURCES = tests/programs/support.c

check_PROGRAMS = tests/unit-tests
tests_unit_tests_SOURCES = \
	tests/unit/channel.c tests/unit/config.c tests/unit/dispatcher.c tests/unit/main.c tests/unit/place.c \
	tests/fuzz/targets.c tests/unit/fuzz.c tests/unit/availability.c tests/unit/group.c tests/unit/standby.c \
	 tests/unit/network.c tests/unit/predict.c tests/unit/sense.c \
	tests/unit/sim.c tests/unit/text.c tests/unit/trace.c
tests_unit_tests_CFLAGS = $(AM_CFLAGS) $(SANITIZE) $(CMOCKA_CFLAGS)
tests_unit_tests_LDADD = tests/libchecked.a $(product_libraries) $(CMOCKA_LIBS)

# Plain PVM programs. Their sources are found by name.
AM_DEFAULT_SOURCE_EXT = .c
LDADD = tests/libsupport.a -lgpvm3 -lpvm3 -lm
test_programs = \
	tests/programs/messages tests/programs/process tests/programs/spawner tests/programs/starter \
	tests/programs/steps
check_PROGRAMS += $(test_programs)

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
EXTRA_DIST += tests/fuzz/libfuzzer.c tests/fuzz/run tests/handover.pml tests/run tests/support.sh tests/system \
	$(addprefix tests/programs/, fortran.f90 interpreted.sl library.c streams.cc)

# ONLY is a pattern for the names of the tests to run.
check-local: all $(check_PROGRAMS) $(check_DATA)
	@MAKE='$(MAKE)' $(srcdir)/tests/run '$(bindir)' '$(partsdir)' '$(ONLY)'
