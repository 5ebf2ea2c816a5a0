// A Dagger module that does the least that one can.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"
)

// Baseline holds the functions.
type Baseline struct{}

// Nothing is an empty function.
//
// +cache="session"
func (*Baseline) Nothing() string { return "nothing" }

// Execs runs `true` in one container after another, and returns the time after each.
//
// +cache="session"
func (*Baseline) Execs(ctx context.Context, image string, count int) (times string, err error) {
	container := dag.Container().From(image)
	for range count {
		if _, err := container.WithEnvVariable("FRESH", rand.Text()).WithExec([]string{"true"}).Sync(ctx); err != nil {
			return "", err
		}
		times += fmt.Sprintf("at %d\n", time.Now().UnixNano())
	}
	return times, nil
}
