# Carries the hooks into the web container for one call, and the results back. The shim has the call read RALPH_SITE_START first.
case $1 in drush | mysql | logs | describe | -* | '') return ;; esac
token=$(mktemp "$hooks/site-XXXXXXXXXX") || return
there=/tmp/ralph-${token##*/}
packed=$(cd "$hooks" && tar -czf - --exclude bin-ddev --exclude __pycache__ . | base64 | tr -d '\n')
ddev exec --quiet "mkdir -m 700 $there $there/in $there/out && echo $packed | base64 -d | tar -xzof - -C $there/in &&
	echo 'RALPH_JOB_IN=$there/in RALPH_JOB_OUT=$there/out RALPH_SITE_ROOT=\"/var/www/html\"; . $there/in/start.sh' >$there/start.sh" \
	</dev/null >/dev/null 2>&1 || return

RALPH_SITE_START=$there/start.sh ddev "$@"
code=$?

# As text, since DDEV may print notices of its own.
ddev exec --quiet "cd $there/out; for file in *.*; do if [ -f \$file ]; then echo; echo ralph-file \$file; cat \$file; fi; done; rm -rf $there" </dev/null >"$token" 2>/dev/null ||
	: >"$RALPH_RESULTS/events.${token##*/}"
LC_ALL=C awk '/^ralph-file [a-z]+\.[A-Za-z0-9-]+$/ { close(file); file = ENVIRON["RALPH_RESULTS"] "/" $2; next } file { print >file }' "$token"
rm -f "$token"
exit $code
