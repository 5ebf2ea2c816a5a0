package git

// Watched reports whether the kernel tells the checkout of changes.
func (c *Checkout) Watched() bool { return c.watcher != nil }
