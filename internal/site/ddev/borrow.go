package ddev

import "context"

// Borrow starts the site and saves the developer's database for End to give back, whatever db.source says.
// Unlike Begin it fetches no dump, and leaves the baseline of earlier runs as it is.
func (s *Site) Borrow(ctx context.Context) error {
	if !s.exists {
		return nil
	}
	if err := s.acquire(ctx); err != nil {
		return err
	}
	if err := s.start(ctx, skipHooks); err != nil {
		return err
	}
	return s.borrow(ctx)
}
