// Package loop owns the control flow: pick, claim, plan, contract, build,
// review, deliver. It decides from git, from commands that it ran itself and
// from validated answers, and reaches the outside through the interfaces in ports.go.
package loop
