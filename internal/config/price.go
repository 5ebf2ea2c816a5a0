package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PriceForm shows how an item of the prices setting is written.
const PriceForm = "input=USD cached=USD output=USD"

// Price is what a model costs, in dollars for a million tokens.
type Price struct{ Input, Cached, Output float64 }

// PriceOf returns the price under the first of the names that has one. Of two items for one name the later counts.
func (b Budget) PriceOf(names ...string) (Price, bool) {
	for _, name := range names {
		for _, item := range slices.Backward(b.Prices) {
			if model, price, ok := parsePrice(item); ok && model == name {
				return price, true
			}
		}
	}
	return Price{}, false
}

// PricedNames returns the models and agents that have a price.
func (b Budget) PricedNames() (names []string) {
	for _, item := range b.Prices {
		if model, _, ok := parsePrice(item); ok {
			names = append(names, model)
		}
	}
	return names
}

// parsePrice reads "MODEL input=1.25 cached=0.125 output=10". With no price of its own, cached input costs as much as any.
func parsePrice(item string) (model string, price Price, ok bool) {
	words := strings.Fields(item)
	if len(words) == 0 {
		return "", price, false
	}
	unset := map[string]*float64{"input": &price.Input, "cached": &price.Cached, "output": &price.Output}
	for _, word := range words[1:] {
		name, number, _ := strings.Cut(word, "=")
		usd, err := strconv.ParseFloat(number, 64)
		if unset[name] == nil || err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
			return "", Price{}, false
		}
		*unset[name] = usd
		delete(unset, name)
	}
	if unset["cached"] != nil {
		price.Cached = price.Input
	}
	return words[0], price, unset["input"] == nil && unset["output"] == nil
}

func modelAndPrice(text string) error {
	switch _, price, ok := parsePrice(text); {
	case !ok:
		return fmt.Errorf(`has %q; write it as "MODEL %s", in dollars for a million tokens, such as "codex input=1.25 output=10"`, text, PriceForm)
	case price == Price{}:
		return fmt.Errorf("has %q, a price at which no budget would ever be used up; remove it, and set budget-tokens instead", text)
	}
	return nil
}
