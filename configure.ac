AC_PREREQ([2.69])
AC_INIT([pmubench], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host],
    [x86_64-*linux*|aarch64-*linux*], [AC_SUBST([ARCH], [$host_cpu])],
    [AC_MSG_ERROR([pmubench runs on Linux, on x86-64 or aarch64; this is $host])])

AC_PROG_CC
AM_PROG_AS
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_AWK
LT_INIT([pic-only])

AC_CHECK_LIB([pfm], [pfm_get_os_event_encoding], [AC_SUBST([PFM_LIBS], [-lpfm])],
    [AC_MSG_ERROR([libpfm4 is missing: install libpfm4-dev (libpfm-devel on Fedora)])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([TOOL], [glib-2.0 >= 2.68 hwloc >= 2.4 libelf libdw])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AM_CONDITIONAL([NATIVE], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
