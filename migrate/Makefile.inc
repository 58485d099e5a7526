restorer_sources = \
	migrate/depart.c migrate/deputy.c migrate/deputy_signals.c migrate/deputy_streams.c migrate/door.c \
	migrate/forward.c migrate/guard.c migrate/home_memory.c migrate/image_receive.c migrate/image_send.c \
	migrate/link.c migrate/mend.c migrate/onward.c migrate/order.c \
	migrate/pool.c migrate/regions.c migrate/restorer.c migrate/sys.c migrate/traveller.c migrate/visitor.c \
	migrate/visitor_streams.c migrate/x86_64/call_table.c migrate/x86_64/machine.c migrate/x86_64/entry.S \
	migrate/x86_64/sigreturn.S
EXTRA_DIST += $(restorer_sources)

if MIGRATION
library_sources += migrate/x86_64/features.c
libpvmhook_so_SOURCES += \
	pvmhook/clocks.c pvmhook/shortcut.c pvmhook/tick.c migrate/host_support.c migrate/x86_64/sigreturn.S
parts_SCRIPTS = pvmlb-restorer
CLEANFILES += pvmlb-restorer

# The user's CFLAGS stay out: a stack protector, sanitizer or profiler would need libc or thread-local
# storage. The address is far from where Linux puts executables, heaps, libraries and stacks.
pvmlb-restorer: $(restorer_sources) $(wildcard $(srcdir)/migrate/*.h $(srcdir)/migrate/*/*.h $(srcdir)/wire/*.h)
	$(AM_V_CCLD)$(CC) -I$(srcdir) -D_GNU_SOURCE -U_FORTIFY_SOURCE -std=c11 $(WARNINGS) -O2 -g -fPIE \
		-ffreestanding -fvisibility=hidden -fno-stack-protector -fcf-protection=none -nostdlib -static -no-pie \
		-Wl,-Ttext-segment=0x3f0000000000,--no-relax,-z,norelro -o $@ $(filter %.c %.S,$^)
endif
