package results

import (
	"cmp"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A cargoBlock is the output of one test program, from "running N tests" on.
type cargoBlock struct {
	target  string   // the crate's root file, or else the program's name
	sources []string // the crate's files
	total   int
	tests   []*Test
	byName  map[string]*Test
	// failing says that the list of failures has begun, and telling whose output is being shown there.
	failing, ended bool
	telling        *Test
}

type cargoRun struct {
	*collector
	workspace string // relative to the root
	next      cargoBlock
	blocks    []*cargoBlock
	exited    bool
}

var (
	cargoProgram = regexp.MustCompile(`^ +(?:Running|Doc-tests) (.*?)(?:-[0-9a-f]{16}.*)?$`)
	cargoBegin   = regexp.MustCompile(`^running (\d+) tests?$`)
	cargoTest    = regexp.MustCompile(`test (\S+|\S.* - .*\(line \d+\))(?: - (?:should panic|compile fail|compile))? \.\.\. (ok$|FAILED$|ignored)?`)
	cargoOutput  = regexp.MustCompile(`^---- (.*) stdout ----$`)
	cargoResult  = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured`)
	cargoNoBuild = regexp.MustCompile("^error: (?:could not compile|failed to run custom build command for) `([^` ]+)")
	cargoDocTest = regexp.MustCompile(`^(.*?) - (.*?) ?\(line (\d+)\)$`)
	// An assert! with a message of its own cannot be told from a panic!, so only the well-known panics are crashes.
	cargoCrash = regexp.MustCompile("^(called `|index out of bounds|attempt to |not (yet )?implemented|internal error|explicit panic|Error: |error)")
	cargoNoise = regexp.MustCompile(`^\s*$|^thread '.*panicked at .*:$|^Test executable failed|^std(err|out):$`)
)

func readCargo(c *collector, r io.Reader) error {
	c.start("cargo test")
	run := cargoRun{collector: c}
	err := eachLine(r, func(line []byte) { run.take(string(line)) })
	for _, block := range run.blocks {
		run.record(block)
	}
	if !run.exited {
		c.fail("cargo test started and never finished")
	}
	return err
}

// open returns the place of the last block that has not ended, or -1.
func (r *cargoRun) open() int {
	for i, block := range slices.Backward(r.blocks) {
		if !block.ended {
			return i
		}
	}
	return -1
}

func (r *cargoRun) take(line string) {
	word, rest, _ := strings.Cut(line, " ")
	open := r.open()
	telling := open >= 0 && r.blocks[open].failing
	switch {
	case word == "ralph-exit":
		r.exited = true
	case word == "ralph-workspace":
		r.workspace = rest
	case word == "ralph-sources":
		r.next.sources = r.sources(rest)
	case cargoProgram.MatchString(line):
		r.next = cargoBlock{target: path.Base(cargoProgram.FindStringSubmatch(line)[1])}
	case !telling && cargoNoBuild.MatchString(line):
		r.unload(cargoNoBuild.FindStringSubmatch(line)[1])
	case !telling && cargoBegin.MatchString(line) && len(r.blocks) < maxRunning:
		block := r.next
		block.total, _ = strconv.Atoi(cargoBegin.FindStringSubmatch(line)[1])
		block.byName = map[string]*Test{}
		r.blocks = append(r.blocks, &block)
	case open < 0:
	case cargoCounted(line) == r.blocks[open].total:
		// Blocks that began inside this one came from a cargo that a test started.
		r.blocks[open].ended, r.blocks = true, r.blocks[:open+1]
	default:
		r.inBlock(r.blocks[open], line)
	}
}

// cargoCounted returns how many tests a "test result" line counts, or -1 for another line.
func cargoCounted(line string) int {
	match := cargoResult.FindStringSubmatch(line)
	if match == nil {
		return -1
	}
	sum := 0
	for _, text := range match[1:] {
		n, _ := strconv.Atoi(text)
		sum += n
	}
	return sum
}

func (r *cargoRun) inBlock(b *cargoBlock, line string) {
	switch output := cargoOutput.FindStringSubmatch(line); {
	case line == "failures:":
		b.failing, b.telling = true, nil
	case !b.failing:
		for _, match := range cargoTest.FindAllStringSubmatch(line, -1) {
			if b.byName[match[1]] == nil && r.room(len(match[1])+100) {
				test := &Test{Name: strings.Clone(match[1]), Status: map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[match[2]]}
				b.tests, b.byName[test.Name] = append(b.tests, test), test
			}
		}
	case output != nil:
		b.telling = b.byName[output[1]]
	case b.telling == nil && b.byName[strings.TrimSpace(line)] != nil:
		// Under --nocapture what tests print hides their verdicts, but not this list.
		b.byName[strings.TrimSpace(line)].Status = Failed
	case b.telling == nil:
	case cargoNoise.MatchString(line) && line != "":
		b.telling.Message = "" // what the test printed before says little
	case len(b.telling.Message) < maxMessage && !strings.HasPrefix(line, "note: run with"):
		b.telling.Message += tidy(line, maxMessage) + "\n"
	}
}

// sources reads a rule of a dep-info file.
func (r *cargoRun) sources(rule string) (files []string) {
	_, list, _ := strings.Cut(rule, ": ")
	for file := range strings.FieldsSeq(strings.ReplaceAll(list, `\ `, "\x00")) {
		if !path.IsAbs(file) && r.room(len(file)) {
			files = append(files, path.Join(r.workspace, strings.ReplaceAll(file, "\x00", " ")))
		}
	}
	return files
}

func (r *cargoRun) record(b *cargoBlock) {
	// A doc test's line changes with every edit above it, so those of one item are counted in the order of their lines.
	slices.SortStableFunc(b.tests, func(x, y *Test) int { return cmp.Compare(docLine(x.Name), docLine(y.Name)) })
	for _, seen := range b.tests {
		t := r.named(b, *seen)
		switch message := strings.TrimSpace(t.Message); {
		case t.Status == "" && b.ended:
			t.Status = Passed
		case t.Status == "":
			t.Status, t.Message = Crashed, neverEnded
		case t.Status == Failed && cargoCrash.MatchString(message):
			t.Status = errorStatus(message)
		}
		r.add(inCheckout(t))
	}
	if !b.ended {
		r.fail("the tests of %s started and never finished: the program ended before they did", b.root())
	}
}

func docLine(name string) (line int) {
	if match := cargoDocTest.FindStringSubmatch(name); match != nil {
		line, _ = strconv.Atoi(match[3])
	}
	return line
}

func (b *cargoBlock) root() string {
	if len(b.sources) == 0 {
		return b.target
	}
	return b.sources[0]
}

// named gives a test its ID and its file: that of the innermost module which has one.
func (r *cargoRun) named(b *cargoBlock, t Test) Test {
	if doc := cargoDocTest.FindStringSubmatch(t.Name); doc != nil {
		t.File = path.Join(r.workspace, doc[1])
		t.Group = t.File + " (doc)"
		t.ID, t.Name = strings.TrimSpace(t.Group+" "+doc[2]), cmp.Or(doc[2], doc[1])
		return t
	}
	modules := strings.Split(t.Name, "::")
	t.ID, t.Name = b.root()+"::"+t.Name, modules[len(modules)-1]
	if len(b.sources) > 0 {
		t.File = b.root()
	}
	folder := path.Dir(b.root())
	for _, module := range modules[:len(modules)-1] {
		folder = path.Join(folder, module)
		if i := slices.IndexFunc(b.sources, func(file string) bool { return file == folder+".rs" || file == folder+"/mod.rs" }); i >= 0 {
			t.File = b.sources[i]
		}
	}
	return t
}
