package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"ralph/internal/work"
)

type schema = jsonschema.Schema

// fields are an object's properties. A name that ends in ? is optional.
type fields map[string]*schema

// schemaOf describes a phase's answer. In the strict form, which Codex
// demands, every field is required and no other is allowed.
func schemaOf(phase work.Phase, strict bool) *schema {
	object := func(f fields) *schema {
		s := &schema{Type: "object", Properties: map[string]*schema{}}
		for _, key := range slices.Sorted(maps.Keys(f)) {
			name, optional := strings.CutSuffix(key, "?")
			s.Properties[name] = f[key].CloneSchemas()
			if strict || !optional {
				s.Required = append(s.Required, name)
			}
		}
		if strict {
			s.AdditionalProperties = &schema{Not: &schema{}}
		}
		return s
	}
	list := func(item *schema) *schema { return &schema{Type: "array", Items: item} }
	oneOf := func(values ...any) *schema { return &schema{Type: "string", Enum: values} }
	text, flag, number := &schema{Type: "string"}, &schema{Type: "boolean"}, &schema{Type: "integer"}
	texts, passFail, level := list(text), oneOf("pass", "fail"), oneOf("low", "medium", "high")
	verdict := object(fields{"verdict": passFail, "findings": texts})
	tasks := list(object(fields{"title": text, "description?": text, "criteria": texts}))

	switch phase {
	case work.PhaseDraft:
		return object(fields{"project": text, "description": text, "stories": tasks})
	case work.PhasePlan:
		kind := oneOf("feat", "fix", "refactor", "docs", "test", "chore")
		return object(fields{"criteria": texts, "slices": list(object(fields{
			"title": text, "type": kind, "files": texts, "covers": list(number), "grade?": level,
		}))})
	case work.PhaseContract:
		return object(fields{"items": list(object(fields{"criterion": text, "verification": text, "task?": text, "n?": number, "check_only?": flag}))})
	case work.PhaseContractEval:
		return object(fields{"coverage": verdict, "testability": verdict, "scope": verdict, "consistency": verdict})
	case work.PhaseCheck:
		results := list(object(fields{"n": number, "result": oneOf("pass", "fail", "inconclusive"), "evidence": text}))
		return object(fields{"standards": verdict, "tech": verdict, "acceptance": verdict, "criteria": results, "notes?": texts})
	case work.PhaseReview:
		findings := list(object(fields{"severity": level, "text": text, "fixable": flag, "task?": text}))
		return object(fields{"verdict": passFail, "findings": findings, "summary?": text, "notes?": texts, "merge_notes?": texts, "refactorings?": texts})
	default:
		amendments := list(object(fields{"kind": oneOf("replaced", "superseded"), "original": text, "replacement?": text, "reason": text, "evidence": text}))
		return object(fields{"summary": text, "notes?": texts, "refactorings?": texts, "amendments?": amendments, "discovered?": tasks, "declined?": text})
	}
}

func schemaJSON(phase work.Phase, strict bool) []byte {
	data, _ := json.Marshal(schemaOf(phase, strict)) // plain values always encode
	return data
}

// answered adds the answer to a reply if it fits the phase, and the failure if not.
func answered(reply work.Reply, phase work.Phase, answer json.RawMessage) work.Reply {
	if len(answer) == 0 || string(answer) == "null" {
		reply.Failure = "the agent ended with no answer"
	} else if err := validate(phase, answer); err != nil {
		reply.Failure = fmt.Sprintf("the agent's answer is invalid: %.300s", err)
	} else {
		reply.Answer = answer
	}
	return reply
}

func validate(phase work.Phase, answer json.RawMessage) error {
	resolved, err := schemaOf(phase, false).Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(answer, &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}
