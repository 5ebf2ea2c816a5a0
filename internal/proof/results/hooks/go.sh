# Runs `go test` with -json, keeps the events, and prints what go would have printed.
folder=.
case $1 in
-C) folder=$2 && shift 2 ;;
-C=*) folder=${1#-C=} && shift ;;
esac
[ "$folder" = . ] || cd "$folder" || exit
[ "$1" = test ] || exec go "$@"
shift
case $1 in
-C) cd "$2" && shift 2 || exit ;;
-C=*) cd "${1#-C=}" && shift || exit ;;
esac

# With no package named, go shows what passing tests print.
show=here valued= named=
for arg in $GOFLAGS "$@"; do
	case $valued${arg#-} in
	args | -args) break ;;
	c | n | h | help | -help | list | list=* | -list | -list=*) exec go test "$@" ;;
	json | json=true | -json) show=json ;;
	v | v=true | -v | test.v) [ $show = json ] || show=all ;;
	bench | bench=* | fuzz | fuzz=*) streams=yes ;;
	esac
	case $valued$arg in
	-run | -skip | -bench | -fuzz | -count | -timeout | -tags | -p | -parallel | -o | -*profile | -cover[mp]* | -*flags | -shuffle | -cpu | -vet | -mod | -exec) valued=' ' && continue ;;
	-* | ' '*) ;;
	*) named=1 ;;
	esac
	valued=
done
[ $show$named${streams-} = here1 ] && show=failures

# Beside -json, -v would turn off the marks by which go tells its own lines from those that tests print.
theirs=
for arg; do
	shift
	case $theirs$arg in
	-v | -v=true | --v | -test.v) continue ;;
	-args | --args) theirs=' ' ;;
	esac
	set -- "$@" "$arg"
done

root=$(cd "$RALPH_RESULTS_ROOT" && pwd -P) here=$(pwd -P)/
here=${here#"$root"/}

# A pattern such as ./... gives way to the packages of the wanted files, if go knows them all.
if [ -f "$hooks/only" ]; then
	previous=
	for arg; do
		shift
		wanted=
		case $previous:$arg in
		-coverpkg:*) ;;
		*:./... | *:./*/...)
			below=${arg#./}
			while IFS= read -r file; do
				case $file in
				*testdata/*) ;;
				"$here${below%...}"*_test.go) file=./${file#"$here"} && wanted="$wanted ${file%/*}" ;;
				esac
			done <"$hooks/only"
			;;
		esac
		if [ -n "$wanted" ] && go list $wanted >/dev/null 2>&1; then set -- "$@" $wanted; else set -- "$@" "$arg"; fi
		previous=$arg
	done
fi

events=$(mktemp "$RALPH_RESULTS/go.XXXXXX") || exec go test "$@"
printf 'folder %s\n' "$here" >"$events"
leave
{
	go test -json "$@"
	echo $? >"$hooks/${events##*/}"
} | tee -i -a "$events" | filter -v show=$show -f "$hooks/go.awk"
read -r code <"$hooks/${events##*/}" || exit 1
echo '{"Action":"exit"}' >>"$events"
[ "$code" = 1 ] && [ -n "$named" ] && [ $show != json ] && echo FAIL
exit "$code"
