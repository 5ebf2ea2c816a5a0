# Turns the events of `go test -json` back into go's own output. show is json, all, here or failures.

function field(name) {
	if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
	return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}

function unescape(text,    plain, at, letter, code, i) {
	for (plain = ""; (at = index(text, "\\")) > 0; text = substr(text, at + 2)) {
		plain = plain substr(text, 1, at - 1)
		letter = substr(text, at + 1, 1)
		if (letter == "u") {
			code = 0
			for (i = 2; i <= 5; i++) code = code * 16 + index("0123456789abcdef", substr(text, at + i, 1)) - 1
			plain = plain (code > 0 && code < 128 ? sprintf("%c", code) : "?")
			at += 4
		} else plain = plain (letter in escapes ? escapes[letter] : letter)
	}
	return plain text
}

function indent(text,    lines, n, i, indented) {
	n = split(text, lines, "\n")
	for (i = 1; i < n; i++) indented = indented "    " lines[i] "\n"
	return indented lines[n]
}

function say(text) {
	if (show != "failures" && (!(package in queued) || package == queue[shown + 1] && !count[package])) {
		printf "%s", text
		fflush()
	} else held[package, ++count[package]] = text
}

# A test's verdict goes below its parent's.
function verdict(text,    parent) {
	for (parent = test; sub(/\/[^\/]*$/, "", parent);)
		if ((package, parent) in logs) {
			logs[package, parent] = logs[package, parent] indent(text)
			return
		}
	say(text)
}

function release(name, all,    i, n) {
	n = count[name]
	for (i = 1; i <= n; i++) {
		if (all || i == n) printf "%s", held[name, i]
		delete held[name, i]
	}
	delete count[name]
	fflush()
}

# Packages are shown in the order in which they started.
function finish(name, all) {
	if (!(name in queued)) release(name, all)
	finished[name] = all
	for (; shown < started && queue[shown + 1] in finished; shown++) release(queue[shown + 1], finished[queue[shown + 1]])
}

BEGIN { escapes["n"] = "\n"; escapes["t"] = "\t"; escapes["r"] = "\r"; escapes["b"] = "\b"; escapes["f"] = "\f" }

show == "json" || !/^\{/ { print; fflush(); next }

{ action = field("Action"); package = field("Package"); test = field("Test"); text = unescape(field("Output")) }

action == "build-output" { printf "%s", text | "cat >&2"; building = 1; next }
building { close("cat >&2"); building = 0 }

action == "start" { queue[++started] = package; queued[package] = 1; next }
test == "" && action ~ /^(pass|fail|skip)$/ { finish(package, action == "fail" || show != "failures"); next }
action == "run" && test !~ /^Benchmark/ { logs[package, test] = ""; next }
show == "all" && text != "" && text !~ /^ *--- (PASS|SKIP|FAIL): / {
	if ((package, test) in logs && text !~ /^=== / && speaker[package] != test) say("=== NAME  " test "\n")
	speaker[package] = test
	say(text)
	next
}
action != "output" || text ~ /^=== [A-Z]+ / { next }
!((package, test) in logs) { say(text); next }
show != "all" && text ~ /^ *--- (PASS|SKIP): / { delete logs[package, test]; next }
text ~ /^ *--- (PASS|SKIP|FAIL): / { text = text logs[package, test]; delete logs[package, test]; verdict(text); next }
text ~ /^    / { logs[package, test] = logs[package, test] text; next }
{ say(text) }

END { for (package in count) release(package, 1) }
