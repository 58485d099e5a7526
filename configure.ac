AC_INIT([pvmlb], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_CHECK_HEADER([pvm3.h], [], [AC_MSG_ERROR([PVM's headers are missing; on Debian, install pvm-dev])])
AC_CHECK_LIB([pvm3], [pvm_spawn], [:], [AC_MSG_ERROR([libpvm3 is missing; on Debian, install pvm-dev])])
AC_CHECK_LIB([csv], [csv_parse], [:], [AC_MSG_ERROR([libcsv is missing; on Debian, install libcsv-dev])])
PKG_CHECK_MODULES([DEPS], [libconfig libevent_core jansson >= 2.14 libsodium])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([without cmocka, `make check` cannot be built])])

AC_ARG_ENABLE([migration], [AS_HELP_STRING([--disable-migration], [place tasks, but never move them])], [],
              [AS_CASE([$host], [x86_64-*-linux-gnu], [enable_migration=yes], [enable_migration=no])])
AS_IF([test "$enable_migration" = yes],
      [AC_CHECK_HEADER([sys/rseq.h], [], [enable_migration=no])])
AS_IF([test "$enable_migration" = yes], [can_migrate=1],
      [can_migrate=0
       AC_MSG_NOTICE([this build places tasks but cannot migrate them, which needs x86-64 and glibc 2.35])])
AC_DEFINE_UNQUOTED([CAN_MIGRATE], [$can_migrate], [Whether live migration is built.])
AM_CONDITIONAL([MIGRATION], [test $can_migrate = 1])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
              [AS_IF([test "$enableval" = yes], [WERROR=-Werror])])
AC_SUBST([WERROR])

AC_CONFIG_HEADERS([build-config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
