package work

import (
	"context"
	"time"
)

// Wait returns after the duration, or with the cause of ctx's end.
func Wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
