// Package loop owns the steps of a story and their order; way.go lists them. It decides
// from git, from commands that it ran itself and from validated answers, and reaches the
// outside through the interfaces in ports.go.
package loop
