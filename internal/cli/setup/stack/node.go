package stack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

type packageFile struct {
	PackageManager string
	Scripts        table[struct{ Lint, Typecheck, Test string }]
}

const nodeLocks = "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,bun.lock,bun.lockb}"

var rewritesFiles = regexp.MustCompile(`--(fix|write|apply)(\s|$)`)

func node(f folder) (part, error) {
	workspace, _ := f.nearest(nodeLocks)
	var own, outer packageFile
	if err := cmp.Or(decode(f, "package.json", json.Unmarshal, &own), decode(workspace, "package.json", json.Unmarshal, &outer)); err != nil {
		return part{}, err
	}
	manager, install, setup := packageManager(workspace, outer.PackageManager)
	p := part{Stack: Stack{Name: "Node", Prepare: []string{workspace.run(manager + " " + install)}}}
	if f.site == nil && setup != "" {
		// The image has a link named yarn that leads nowhere, which npm replaces only by force.
		p.ImageSetup = []string{"npm install --global --force " + setup}
	}
	if own.Scripts.value.Lint != "" && !rewritesFiles.MatchString(own.Scripts.value.Lint) {
		p.Gate = append(p.Gate, f.run(manager+" run lint"))
	}
	if own.Scripts.value.Typecheck != "" {
		p.Gate = append(p.Gate, f.run(manager+" run typecheck"))
	}
	test := manager + " test"
	switch script := own.Scripts.value.Test; {
	case script == "" || strings.Contains(script, "no test specified"): // npm init leaves a script that always fails
		return p, nil
	case strings.Contains(script, "react-scripts test"): // it watches for changes otherwise
		test = "env CI=true " + test
	case manager == "bun": // `bun test` is Bun's own runner, not the script
		test = "bun run test"
	}
	p.Test = []string{f.run(test)}
	p.Gate = append(p.Gate, p.Test...)
	return p, nil
}

// packageManager returns the program, its arguments for an install, and the npm package that brings it.
// declared is package.json's packageManager, whose version Corepack follows.
func packageManager(f folder, declared string) (program, install, npmPackage string) {
	name, version, _ := strings.Cut(declared, "@")
	switch {
	case f.has("bun.lock{,b}"):
		return "bun", "install --frozen-lockfile", "bun"
	case f.has("pnpm-lock.yaml"):
		program, install = "pnpm", "install --frozen-lockfile"
	case f.has("yarn.lock") && (f.has(".yarnrc.yml") || name == "yarn" && !strings.HasPrefix(version, "1.")):
		program, install = "yarn", "install --immutable"
	case f.has("yarn.lock"):
		program, install = "yarn", "install --frozen-lockfile"
	case f.has(nodeLocks):
		return "npm", "ci", ""
	default:
		return "npm", "install --no-package-lock", ""
	}
	if name == program {
		return program, install, "corepack"
	}
	return program, install, program
}
