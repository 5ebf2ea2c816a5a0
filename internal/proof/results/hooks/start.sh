# Read by the shell that runs a gate's command, before that command. It starts no process.
# RALPH_RESULTS is the folder for results. A runner takes all of this away from its tests, so that what they start is left alone.
export RALPH_RESULTS="$RALPH_JOB_OUT" RALPH_RESULTS_HOOKS="$RALPH_JOB_IN" RALPH_RESULTS_ROOT="${RALPH_SITE_ROOT:-$PWD}"
. "$RALPH_RESULTS_HOOKS/variables.sh"

# A program that is not installed gets no wrapper, so that a script which looks for it finds none.
for ralph_wrapper in "$RALPH_RESULTS_HOOKS"/bin-*; do
	if command -v "${ralph_wrapper##*/bin-}" >/dev/null; then PATH=$ralph_wrapper:$PATH; fi
done
unset ralph_wrapper
