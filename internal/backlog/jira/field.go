package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/work"
)

const (
	// allFields asks for every field of an issue.
	allFields = "*all"
	// impediment is the one option of the Flagged field.
	impediment = "Impediment"
)

// field is an entry of the site's list of fields.
type field struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Untranslated string `json:"untranslatedName"`
}

// rawValue is a field's value, whose shape depends on the field's type.
type rawValue = json.RawMessage

// option is a choice of a select list, an item of a checklist, or a resolution.
type option struct{ ID, Name, Value string }

// decode returns the zero value, or what fits, when the value has another shape.
func decode[T any](raw rawValue) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

// customFields are the ids of the fields that ralph reads. Team-managed projects can each have a field of one name.
type customFields struct {
	flags, criteria []string
	// unlisted says that the site's fields could not be listed, so that the flag is known by its value alone.
	unlisted bool
}

var customID = regexp.MustCompile(`(?i)^(?:customfield_|cf\[)?(\d+)\]?$`)

func (b *Backlog) resolveFields(ctx context.Context) (customFields, error) {
	wanted := strings.TrimSpace(b.cfg.CriteriaField)
	byID := customID.MatchString(wanted)
	wanted = customID.ReplaceAllString(wanted, "customfield_$1")
	all, err := b.jira.fields(ctx)
	// The login has passed, so a refusal here means a token whose scopes leave the list out.
	unlisted := errors.Is(err, errors.ErrUnsupported) || errors.Is(err, errRefused) || work.KindOf(err) == work.Credential
	switch {
	case unlisted && wanted != "" && !byID:
		return customFields{}, work.Faultf(work.Usage,
			"jira.criteria-field is %q, but the fields cannot be listed (%s): give its id, such as customfield_10050", wanted, err.Error())
	case unlisted:
		return customFields{criteria: strings.Fields(wanted), unlisted: true}, nil
	case err != nil:
		return customFields{}, fmt.Errorf("read the fields of %s: %w", b.site, err)
	}
	var found customFields
	for _, f := range all {
		if strings.EqualFold(cmp.Or(f.Untranslated, f.Name), "Flagged") {
			found.flags = append(found.flags, f.ID)
		}
		if wanted != "" && (f.ID == wanted || strings.EqualFold(f.Name, wanted) || strings.EqualFold(f.Untranslated, wanted)) {
			found.criteria = append(found.criteria, f.ID)
		}
	}
	if wanted != "" && len(found.criteria) == 0 {
		return found, work.Faultf(work.Usage, "jira.criteria-field is %q, but %s has no field of that name or id: "+
			"write it as an issue shows it, or as customfield_10050", b.cfg.CriteriaField, b.site)
	}
	return found, nil
}

// wanted returns what to read of an issue beside issueFields.
func (f customFields) wanted() []string {
	if f.unlisted {
		return []string{allFields}
	}
	return slices.Concat(f.flags, f.criteria)
}

// has reports whether a field of the issue has a value.
func (i issue) has(id string) bool {
	return !slices.Contains([]string{"", "null", "[]", `""`}, string(i.values[id]))
}

// hasFlag reports whether the Flagged field is set.
func (f customFields) hasFlag(i issue) bool {
	if !f.unlisted {
		return slices.ContainsFunc(f.flags, i.has)
	}
	for id, raw := range i.values {
		if customID.MatchString(id) && slices.ContainsFunc(decode[[]option](raw), func(o option) bool { return o.Value == impediment }) {
			return true
		}
	}
	return false
}

// criteriaText returns the issue's acceptance criteria as Markdown, from rich text, plain text or a list of choices.
func (f customFields) criteriaText(i issue) string {
	at := slices.IndexFunc(f.criteria, i.has)
	if at < 0 {
		return ""
	}
	raw := i.values[f.criteria[at]]
	var items []string
	for _, item := range decode[[]rawValue](raw) {
		choice := decode[option](item)
		items = append(items, "- "+cmp.Or(choice.Value, choice.Name, decode[string](item)))
	}
	text := cmp.Or(strings.Join(items, "\n"), decode[string](raw), decode[option](raw).Value, adf.Markdown(decode[adf.Node](raw)))
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

var (
	listItem = regexp.MustCompile(`^(?:[-*•]|\d+[.)]) +(?:\[[ xX]?\] +)?(.*)`)
	struck   = regexp.MustCompile(`^(~~[^~]*~~\s*)*$`)
)

// listed returns the items of a text that is one list, without those that are struck through. Of any other text it returns none.
func listed(text string) []string {
	var items []string
	for line := range strings.SplitSeq(text, "\n") {
		switch item := listItem.FindStringSubmatch(line); {
		case item != nil:
			items = append(items, strings.TrimSpace(item[1]))
		case strings.TrimSpace(line) == "":
		case len(items) > 0 && (line[0] == ' ' || line[0] == '\t'):
			items[len(items)-1] += "\n" + strings.TrimSpace(line)
		default:
			return nil
		}
	}
	return slices.DeleteFunc(items, struck.MatchString)
}
