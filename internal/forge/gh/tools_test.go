//go:build tools

package gh_test

import (
	"cmp"
	goast "go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"ralph/internal/forge/gh"
)

var operation = regexp.MustCompile(`^\s*(query|mutation)\b[^{]*\{`)

// documents returns the value of every constant expression in a package that is a GraphQL operation.
func documents(t *testing.T, dir string) map[string]bool {
	names, _ := filepath.Glob(dir + "/*.go")
	set := token.NewFileSet()
	var files []*goast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(set, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	info, found := &types.Info{Types: map[goast.Expr]types.TypeAndValue{}}, map[string]bool{}
	_, _ = (&types.Config{Error: func(error) {}}).Check(dir, set, files, info) // the imports are missing, and constants do without them
	for _, file := range files {
		goast.Inspect(file, func(node goast.Node) bool {
			expr, _ := node.(goast.Expr)
			value := info.Types[expr].Value
			if value != nil && value.Kind() == constant.String && operation.MatchString(constant.StringVal(value)) {
				found[constant.StringVal(value)] = true
			}
			return value == nil
		})
	}
	return found
}

func TestToolsEveryQueryFitsGitHubsPublishedSchema(t *testing.T) {
	source, err := os.ReadFile(cmp.Or(os.Getenv("RALPH_TEST_GITHUB_SCHEMA"), "../../../.tools/npm/node_modules/@octokit/graphql-schema/schema.graphql"))
	if err != nil {
		t.Fatalf("%v; run `make tools`", err)
	}
	schema, err := gqlparser.LoadSchema(&ast.Source{Name: "GitHub", Input: string(source)})
	if err != nil {
		t.Fatal(err)
	}
	if _, faults := gqlparser.LoadQueryWithRules(schema, `query { viewer { noSuchField } }`, nil); len(faults) == 0 {
		t.Fatal("a wrong query passes")
	}
	sent := map[string]reflect.Kind{}
	for field := range reflect.TypeFor[gh.Variables]().Fields() {
		sent[strings.TrimSuffix(field.Tag.Get("json"), ",omitempty")] = field.Type.Kind()
	}
	kinds := map[string]reflect.Kind{"String": reflect.String, "ID": reflect.String, "Int": reflect.Int, "Boolean": reflect.Bool}
	for _, dir := range []string{".", "../github", "../../backlog/github"} {
		found := documents(t, dir)
		if t.Logf("%s has %d documents", dir, len(found)); len(found) == 0 {
			t.Errorf("found no document in %s", dir)
		}
		for document := range found {
			query, faults := gqlparser.LoadQueryWithRules(schema, document, nil)
			if len(faults) > 0 {
				t.Errorf("%v in\n%s", faults, document)
				continue
			}
			for _, variable := range query.Operations[0].VariableDefinitions {
				if kind, known := sent[variable.Variable]; !known || kind != kinds[variable.Type.NamedType] {
					t.Errorf("%s takes $%s as %s, which Variables does not send", query.Operations[0].Name, variable.Variable, variable.Type)
				}
			}
		}
	}
}
