package cli

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/work"
)

// readTrailers adds what the branch's commits declare to what the flags did.
func (b *provenBranch) readTrailers() error {
	changed, err := b.trailers(work.ChangedTestTrailer)
	reasons, reasonsErr := b.trailers(work.CheckOnlyTrailer)
	types, typesErr := b.trailers(work.ChangeTypeTrailer)
	if err := cmp.Or(err, reasonsErr, typesErr); err != nil {
		return err
	}
	s := &b.subject
	for _, text := range changed {
		if change, err := work.ParseDeclaration(text); err != nil {
			b.note("The trailer `%s: %s` is ignored; %v.", work.ChangedTestTrailer, text, err)
		} else if !slices.Contains(s.Declared, change) {
			s.Declared = append(s.Declared, change)
		}
	}
	if s.CheckOnly == "" {
		s.CheckOnly = strings.Join(slices.Compact(reasons), "; ")
	}
	if i := slices.IndexFunc(types, func(text string) bool { return !isChangeType(text) }); i >= 0 {
		b.note("The trailer `%s: %s` is ignored; it must be one of %s.", work.ChangeTypeTrailer, types[i], changeTypes)
	}
	s.Type = cmp.Or(s.Type, commonType(slices.DeleteFunc(types, func(text string) bool { return !isChangeType(text) })))
	b.result.Type = s.Type
	return nil
}

// trailers returns a trailer's values on all the branch's commits, merged ones too.
func (b *provenBranch) trailers(key string) ([]string, error) {
	out, err := b.Repo.Run("log", "--reverse", "--no-show-signature", "--format=%(trailers:key="+key+",valueonly,unfold)", b.result.Commit, "^"+b.subject.Base, "--")
	return strings.FieldsFunc(out, func(c rune) bool { return c == '\n' || c == '\r' }), err
}

// commonType returns the first of the types if all ask the same of the proofs. Otherwise the proofs decide.
func commonType(types []string) work.SliceType {
	needsRed := func(text string) bool { return text == string(work.Feat) || text == string(work.Fix) }
	if len(types) == 0 || slices.ContainsFunc(types, func(text string) bool { return needsRed(text) != needsRed(types[0]) }) {
		return ""
	}
	return work.SliceType(types[0])
}
