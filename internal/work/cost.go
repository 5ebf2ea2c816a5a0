package work

import "fmt"

// Cost is what calls have used. Each call counts once: in dollars, or in tokens if its model has no price.
type Cost struct {
	CostUSD float64 `json:"cost_usd"`
	Tokens  int     `json:"tokens,omitempty"`
	// AtMost says that it includes a call which reported no cost, such as a killed one, and which counts at its limit.
	AtMost bool `json:"cost_at_most,omitempty"`
}

// Count adds a further cost.
func (c *Cost) Count(more Cost) {
	c.CostUSD += more.CostUSD
	c.Tokens += more.Tokens
	c.AtMost = c.AtMost || more.AtMost
}

// Spent is the cost as people read it: "$1.20", "35k tokens", "$1.20 + 35k tokens" or "at most $9.20".
func (c Cost) Spent() string {
	if c.AtMost {
		return "at most " + c.amount()
	}
	return c.amount()
}

func (c Cost) amount() string {
	dollars := fmt.Sprintf("$%.2f", c.CostUSD)
	switch {
	case c.Tokens == 0:
		return dollars
	case c.CostUSD == 0:
		return Tokens(c.Tokens)
	}
	return dollars + " + " + Tokens(c.Tokens)
}

// Tokens rounds a number of tokens for people.
func Tokens(n int) string {
	switch {
	case n < 10_000:
		return fmt.Sprintf("%d tokens", n)
	case n < 999_500:
		return fmt.Sprintf("%.0fk tokens", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
}
