# Keeps what `cargo test` prints, which is all that a stable Rust tells of its tests.
command= manifest= previous= quiet= all=
for arg; do
	case $previous:$arg in
	--manifest-path:*) manifest=$arg ;;
	--color:* | --config:* | -Z:*) ;;
	*:--manifest-path=*) manifest=${arg#*=} ;;
	*:--no-run | *:--list | *:-h | *:--help | *:--format*) return ;;
	*:-q | *:--quiet) quiet=1 ;;
	*:--no-fail-fast) all=1 ;;
	*:[-+]*) ;;
	*) command=${command:-$arg} ;;
	esac
	previous=$arg
done
[ "$command" = test ] || [ "$command" = t ] || return

# -q would hide the tests' names, and a failure the other targets' tests. The filter prints as if neither had been changed.
seen= hushed=
for arg; do
	shift
	case $arg in
	-q | --quiet) [ "$seen" = harness ] || hushed=1 ;;
	--) seen=harness && set -- "$@" "$arg" ;;
	*) set -- "$@" "$arg" ;;
	esac
	if [ -z "$seen" ] && [ "$arg" = "$command" ]; then
		seen=command
		[ -n "$all" ] || set -- "$@" --no-fail-fast
	fi
done

events=$(mktemp "$RALPH_RESULTS/cargo.XXXXXX") || exit
root=$(cd "$RALPH_RESULTS_ROOT" && pwd -P)
leave
workspace=$(cargo locate-project --workspace --message-format plain ${manifest:+--manifest-path "$manifest"} 2>/dev/null)
workspace=$(cd "${workspace%/*}" && pwd -P)/
printf 'ralph-workspace %s\n' "${workspace#"$root"/}" >"$events"
{
	cargo "$@" 2>&1
	echo $? >"$hooks/${events##*/}"
} | EVENTS=$events filter -v terse="$quiet" -v hushed="$hushed" -v all="$all" -f "$hooks/cargo.awk"
first=$?
read -r code <"$hooks/${events##*/}" || exit 1
echo ralph-exit >>"$events"
exit $((first ? first : code))
