#!/bin/sh
# Stands in for the program of its name, and runs the next one on the PATH.
name=${0##*/} hooks=${0%/*/*}

# drop VARIABLE FOLDER takes the folder, and those below it, out of a list such as PATH.
drop() {
	eval "rest=\${$1-}:" && kept=
	while [ -n "$rest" ]; do
		case ${rest%%:*}/ in "$2"/*) ;; *) kept=$kept:${rest%%:*} ;; esac
		rest=${rest#*:}
	done
	if [ -n "${kept#:}" ]; then export "$1=${kept#:}"; else unset "$1"; fi
}

# leave takes the hooks away from all that is started afterwards.
leave() {
	for variable in PATH PYTHONPATH PHP_INI_SCAN_DIR; do drop $variable "$hooks"; done
	preload="--require \"$hooks/node/preload.cjs\""
	case ${NODE_OPTIONS-} in
	"$preload") unset NODE_OPTIONS ;;
	*"$preload"*) NODE_OPTIONS=${NODE_OPTIONS%%"$preload"*}${NODE_OPTIONS#*"$preload"} ;;
	esac
	unset RALPH_RESULTS RALPH_RESULTS_HOOKS RALPH_RESULTS_ROOT
}

# filter runs awk on bytes, line by line as they come, and to the end even when the job is interrupted.
filter() (
	trap '' INT
	case $(awk -W version 2>&1 </dev/null) in mawk*) set -- -W interactive "$@" ;; esac
	LC_ALL=C exec awk "$@"
)

drop PATH "${0%/*}"
if [ -d "${RALPH_RESULTS-}" ]; then
	. "$hooks/variables.sh"
	[ -f "$hooks/$name.sh" ] && . "$hooks/$name.sh"
fi
exec "$name" "$@"
