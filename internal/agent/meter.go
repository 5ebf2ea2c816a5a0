package agent

import (
	"cmp"
	"fmt"

	"ralph/internal/config"
	"ralph/internal/work"
)

const outOfTurns = "the agent ran out of turns (max-turns)"

func overBudget(call work.Call) string {
	return fmt.Sprintf("the agent reached the call's budget of $%.2f", call.BudgetUSD)
}

// priceName is what the prices setting calls the role's model. The agent's name stands for any of its models.
func (r role) priceName() string { return cmp.Or(r.model, r.name) }

func (r request) price() (config.Price, bool) {
	return r.opts.Budget.PriceOf(r.role.model, r.role.name)
}

// priced reports whether the call counts in dollars.
func (r request) priced() bool {
	_, set := r.price()
	return set || !r.role.tokensOnly && !r.standings[r.role.key()].unpriced
}

// bounded refuses a builder whose spending no budget would count.
func (r request) bounded() error {
	if r.priced() {
		return nil
	}
	return r.needsTokenLimit()
}

func (r request) needsTokenLimit() error {
	if !r.call.Phase.Writes() || r.opts.Budget.RunTokens > 0 {
		return nil
	}
	return work.Faultf(work.Usage, `%s reports no cost, so no budget could limit what it spends on writing code; put prices = ["%s %s"] into %s, `+
		"in dollars for a million tokens, or set a limit for the run, such as --budget-tokens 20000000", r.role.title, r.role.priceName(), config.PriceForm, config.FileName)
}

// usage is a number of tokens. Those that were read from the cache are not among the input.
type usage struct{ input, cached, output int }

// meter keeps the accounts and the limits of a call whose program keeps neither.
type meter struct {
	request
	cost  work.Cost
	turns int
	// limit says which limit the meter has ended the call at, and fault why else.
	limit  string
	capped bool
	fault  error
}

// add counts tokens: at the settings' price, else at the cost that the program gives, else as they are.
func (m *meter) add(u usage, reportedUSD float64) {
	u = usage{max(u.input, 0), max(u.cached, 0), max(u.output, 0)}
	switch price, set := m.price(); {
	case set:
		m.cost.CostUSD += (float64(u.input)*price.Input + float64(u.cached)*price.Cached + float64(u.output)*price.Output) / 1e6
	case reportedUSD > 0:
		m.cost.CostUSD += reportedUSD
	default:
		m.cost.Tokens += u.input + u.cached + u.output
	}
}

// nextTurn ends the call, if it may not ask the model again.
func (m *meter) nextTurn() {
	if m.stopped() {
		return
	}
	switch m.turns++; {
	case m.call.BudgetUSD > 0 && m.cost.CostUSD >= m.call.BudgetUSD:
		m.limit, m.capped = overBudget(m.call), true
	case m.call.BudgetTokens > 0 && m.cost.Tokens >= m.call.BudgetTokens:
		m.limit, m.capped = "the agent reached the call's budget of "+work.Tokens(m.call.BudgetTokens), true
	case m.role.maxTurns > 0 && m.turns >= m.role.maxTurns:
		m.limit = outOfTurns
	case m.cost.Tokens > 0:
		m.fault = m.needsTokenLimit()
	}
	if m.stopped() {
		m.abort()
	}
}

func (m *meter) stopped() bool { return m.limit != "" || m.fault != nil }

// spent returns a reply that holds the cost, and the limit if the meter has ended the call at one.
func (m *meter) spent() work.Reply {
	return work.Reply{Model: m.role.priceName(), Turns: m.turns, CostUSD: m.cost.CostUSD, Tokens: m.cost.Tokens, Failure: m.limit, Capped: m.capped}
}
