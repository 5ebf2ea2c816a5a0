# Copies cargo's output to the file EVENTS, with the sources of each test program, and parts it into stdout and stderr again.
# terse prints dots, as -q does, and hushed leaves out cargo's progress. Without all, the output ends with the first target that fails.

function keep(text) {
	print text >>ENVIRON["EVENTS"]
	fflush(ENVIRON["EVENTS"])
}

function dot(mark) {
	printf "%s", mark
	if (++column == 87) endDots()
}

function endDots() {
	if (column) printf " %d/%d\n", done, total
	column = 0
}

{ line = $0; gsub(/\033(\[[0-9;]*m|\(B)/, "", line); keep(line) }

line ~ /^ +Running / && line !~ /--crate-name/ && match(line, /[(`].*-[0-9a-f]+[)` ]/) {
	depends = substr(line, RSTART + 1, RLENGTH - 2) ".d"
	if ((getline sources <depends) > 0) keep("ralph-sources " sources)
	close(depends)
}

stopped && line ~ /^( +(Running|Doc-tests) |error: [0-9]+ targets? failed)/ { muted = 1 }
muted { next }
!all && line ~ /error: (doc)?test failed, to rerun/ { stopped = 1 }
stopped && match(line, /\(exit status: [0-9]+\)$/) { code = substr(line, RSTART + 14, RLENGTH - 15) + 0 }

line ~ /^running [0-9]+ tests?$/ { split(line, words); total = words[2]; done = 0; harness = 1 }
line ~ /^( +(Running|Doc-tests) |error: (doc)?test failed)/ { harness = 0 }
hushed && !harness && line ~ /^ +[A-Z][a-z-]+ / && index(line, " " $1 " ") + length($1) == 12 { next }

terse && harness && line ~ /^test .* \.\.\. (ok|FAILED|ignored.*)$/ {
	if (line ~ /FAILED$/) { endDots(); sub(/^test /, "", line); sub(/ \.\.\. FAILED$/, "", line); print line " --- FAILED"; done++ }
	else { done++; dot(line ~ /ok$/ ? "." : "i") }
	fflush()
	next
}

{ column = 0 }
harness || line == "" && !stopped || line ~ /^(\{|all doctests ran)/ { print; fflush(); if (line ~ /^test result: /) harness = 0; next }
{ print >"/dev/stderr"; fflush("/dev/stderr") }

END { exit code }
