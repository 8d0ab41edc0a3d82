#!/bin/sh
# The .deb's postinst, prerm and postrm. The service is installed, and not enabled:
# many want only the command.
set -e
[ -d /run/systemd/system ] || exit 0

case "$DPKG_MAINTSCRIPT_NAME $1" in
"postinst configure")
	systemctl daemon-reload
	systemctl try-restart quire.service quire-watch.service
	;;
"prerm remove") systemctl disable --now quire.service quire-watch.service ;;
"postrm remove") systemctl daemon-reload ;;
esac
