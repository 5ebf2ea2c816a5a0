package work

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Apply returns the criteria as they stand after the amendment. It refuses one
// that lacks its grounds, or that would leave the earlier amendments invalid.
func (a Amendment) Apply(criteria []string, earlier []Amendment) ([]string, error) {
	retired := func(text string) bool {
		return slices.ContainsFunc(earlier, func(e Amendment) bool { return e.Original == text })
	}
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	at := slices.Index(criteria, a.Original)
	switch {
	case a.Kind != Replaced && a.Kind != Superseded:
		return nil, fmt.Errorf("kind is %q; it must be %q or %q", a.Kind, Replaced, Superseded)
	case blank(a.Reason) || blank(a.Evidence):
		return nil, errors.New("an amendment needs a reason and evidence")
	case retired(a.Original):
		return nil, fmt.Errorf("%q was amended before, and can be amended only once", a.Original)
	case at < 0:
		return nil, fmt.Errorf("%q is not an active criterion; quote it word for word", a.Original)
	case a.Kind == Superseded && a.Replacement != "":
		return nil, errors.New("a superseded criterion takes no replacement")
	case a.Kind == Replaced && blank(a.Replacement):
		return nil, errors.New("a replaced criterion needs a replacement")
	case a.Kind == Replaced && (retired(a.Replacement) || slices.Contains(criteria, a.Replacement)):
		return nil, fmt.Errorf("the replacement %q is or was a criterion already", a.Replacement)
	}
	amended := slices.Clone(criteria)
	if a.Kind == Replaced {
		amended[at] = a.Replacement
	}
	return slices.DeleteFunc(amended, func(text string) bool { return text == a.Original }), nil
}
