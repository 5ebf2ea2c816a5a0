package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"ralph/internal/work"
)

// answerTypes holds the struct that each phase's answer is read into.
var answerTypes = map[work.Phase]reflect.Type{
	work.PhaseDraft: reflect.TypeFor[work.Draft](), work.PhasePlan: reflect.TypeFor[work.Plan](),
	work.PhaseContract: reflect.TypeFor[work.Contract](), work.PhaseContractEval: reflect.TypeFor[work.ContractEval](),
	work.PhaseCheck: reflect.TypeFor[work.Check](), work.PhaseReview: reflect.TypeFor[work.Review](),
	work.PhaseImplement: reflect.TypeFor[work.Change](), work.PhaseFix: reflect.TypeFor[work.Change](), work.PhaseDeslop: reflect.TypeFor[work.Change](),
}

// choices holds the values that a text field of each name can have, which its Go type does not say.
var choices = map[string][]any{
	"verdict":  {work.Pass, work.Fail},
	"result":   {work.Pass, work.Fail, work.Inconclusive},
	"type":     {work.Feat, work.Fix, work.Refactor, work.Docs, work.Test, work.Chore},
	"grade":    {work.Low, work.Medium, work.High},
	"severity": {work.Low, work.Medium, work.High},
	"kind":     {work.Replaced, work.Superseded},
}

// filledByRunner are the fields of an amendment that the agent is not asked for.
var filledByRunner = []string{"authority", "timestamp"}

// onlyForImplement are the fields of a change that need a task and its criteria.
var onlyForImplement = []string{"changed_tests", "type", "stuck", "question"}

// schemaOf describes a phase's answer. A field is required unless it is omitempty. In the
// strict form, which Codex demands, every field is required and no other is allowed.
func schemaOf(phase work.Phase, strict bool) *jsonschema.Schema {
	s, err := jsonschema.ForType(answerTypes[phase], nil)
	if err != nil {
		panic(err) // the types are fixed, and a test derives each
	}
	if phase == work.PhaseFix || phase == work.PhaseDeslop {
		maps.DeleteFunc(s.Properties, func(name string, _ *jsonschema.Schema) bool { return slices.Contains(onlyForImplement, name) })
	}
	refine(s, strict)
	return s
}

func refine(s *jsonschema.Schema, strict bool) {
	if s.Items != nil {
		s.Type, s.Types = "array", nil // never null
		refine(s.Items, strict)
	}
	maps.DeleteFunc(s.Properties, func(name string, _ *jsonschema.Schema) bool { return slices.Contains(filledByRunner, name) })
	for name, field := range s.Properties {
		field.Enum = choices[name]
		refine(field, strict)
	}
	s.PropertyOrder = nil
	slices.Sort(s.Required)
	if strict {
		s.Required = slices.Sorted(maps.Keys(s.Properties))
	} else {
		s.AdditionalProperties = nil
	}
}

func schemaJSON(phase work.Phase, strict bool) []byte {
	data, _ := json.Marshal(schemaOf(phase, strict)) // plain values always encode
	return data
}

// finalObject returns the JSON object that a message ends in, or nil. Models put words before it, and a code fence around it.
func finalObject(message string) json.RawMessage {
	text := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(message), "```"))
	// Each try may read to the end, so a message of nothing but brackets must not get one for each.
	for tries := 0; tries < 200 && strings.HasSuffix(text, "}"); tries++ {
		start := strings.Index(text, "{")
		if start < 0 {
			break
		}
		if object := []byte(text[start:]); json.Valid(object) {
			return object
		}
		text = text[start+1:]
	}
	return nil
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
	schema := schemaOf(phase, false)
	var out struct{ Question, Stuck string }
	_ = json.Unmarshal(answer, &out) // the schema names what is wrong
	if out.Question != "" && schema.Properties["question"] != nil || out.Stuck != "" && schema.Properties["stuck"] != nil {
		schema.Required = nil
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(answer, &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}
