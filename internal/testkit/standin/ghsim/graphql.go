package ghsim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"ralph/internal/testkit/standin/simhttp"
)

// object is JSON, or a GraphQL object, whose fields may be resolvers. Only the query knows which of them it wants.
type object map[string]any

// resolver computes a field from its arguments. An error is returned as the value.
type resolver func(args object) any

func (o object) text(name string) string {
	if o[name] == nil {
		return ""
	}
	return fmt.Sprint(o[name])
}

var mutationKinds = map[string]string{
	"createPullRequest": "create-pull", "markPullRequestReadyForReview": "ready",
	"convertPullRequestToDraft": "draft", "addPullRequestReviewThreadReply": "reply",
	"updateIssueComment": "edit-comment", "deleteIssueComment": "delete-comment",
}

func (s *Server) graphQL(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Query     string
		Variables object
	}
	if json.NewDecoder(r.Body).Decode(&req) != nil {
		refuse(http.StatusBadRequest, "Problems parsing JSON").Send(w)
		return
	}
	doc, err := parser.ParseQuery(&ast.Source{Input: req.Query})
	if err != nil || len(doc.Operations) != 1 {
		failed(fmt.Errorf("not one operation: %w", err)).Send(w)
		return
	}
	op, run := doc.Operations[0], execution{req.Variables}
	request, root := simhttp.Request{Kind: "query", Target: op.Name}, s.queryRoot
	if field, isField := op.SelectionSet[0].(*ast.Field); isField && op.Operation == ast.Mutation {
		input := inputOf(run.arguments(field))
		target := input.text("headRefName") + strings.TrimPrefix(input.text("pullRequestId"), "PR_") + input.text("pullRequestReviewThreadId")
		request, root = simhttp.Request{Kind: mutationKinds[field.Name], Target: target, Writes: true}, s.mutationRoot
	}
	s.Serve(w, request, func() simhttp.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		data, err := run.pick(root(), op.SelectionSet)
		if err != nil {
			return failed(err)
		}
		return ok(object{"data": data})
	})
}

// failed is a 200, as all of GraphQL's errors are.
func failed(err error) simhttp.Reply {
	fault := object{"message": err.Error()}
	if errors.Is(err, errNoAccess) {
		fault["type"] = "FORBIDDEN"
	}
	return ok(object{"data": nil, "errors": []object{fault}})
}

func inputOf(args object) object {
	input, _ := args["input"].(map[string]any)
	return input
}

// execution holds the variables of one request.
type execution struct{ variables object }

func (e execution) arguments(field *ast.Field) object {
	args := object{}
	for _, arg := range field.Arguments {
		args[arg.Name], _ = arg.Value.Value(e.variables) // only a malformed number fails, and that did not parse
	}
	return args
}

// pick returns the selected fields of an object, and fails on one that it does not have.
func (e execution) pick(from object, selections ast.SelectionSet) (object, error) {
	out := object{}
	for _, selection := range selections {
		var err error
		switch selection := selection.(type) {
		case *ast.Field:
			out[selection.Alias], err = e.field(from, selection)
		case *ast.InlineFragment:
			if selection.TypeCondition == from["__typename"] {
				var more object
				more, err = e.pick(from, selection.SelectionSet)
				maps.Copy(out, more)
			}
		default:
			err = errors.New("the stand-in knows no named fragments")
		}
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (e execution) field(from object, field *ast.Field) (any, error) {
	value, known := from[field.Name]
	if !known {
		return nil, fmt.Errorf("the stand-in has no field %q", field.Name)
	}
	if resolve, ok := value.(resolver); ok {
		value = resolve(e.arguments(field))
	}
	switch value := value.(type) {
	case error:
		return nil, value
	case object:
		return e.pick(value, field.SelectionSet)
	case []object:
		list := make([]object, len(value))
		for i, item := range value {
			var err error
			if list[i], err = e.pick(item, field.SelectionSet); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return value, nil
}
