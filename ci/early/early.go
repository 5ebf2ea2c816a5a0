// Package early lets the module's program start where there is no Dagger session,
// as it does in a job's container. The generated client panics without the two
// variables of one, and Dagger's own init would dial them if the container set them.
//
// Go initialises packages in the order of their import paths, as far as their
// imports allow. So this one must sort before internal/dagger and import only os.
package early

import "os"

func init() {
	if _, ok := os.LookupEnv("DAGGER_SESSION_TOKEN"); !ok {
		_ = os.Setenv("DAGGER_SESSION_PORT", "0")
		_ = os.Setenv("DAGGER_SESSION_TOKEN", "none")
	}
}
