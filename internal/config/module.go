package config

import (
	"slices"
	"strings"
)

// IsModuleArgument reports whether Dagger takes a name in the project's .env as an argument
// of ralph's module, although it lacks the prefix RALPH_: TOKEN, say, or RUN_SET for run's --set.
func IsModuleArgument(name string) bool {
	among := func(word string, words ...string) bool {
		return slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) })
	}
	if function, _, ok := strings.Cut(name, "_"); ok {
		return among(function, "run", "story", "phase", "revise", "prove", "doctor", "shell", "artifacts", "image")
	}
	arguments := []string{"bridge", "socket", "token", "overlay"}
	for variable := range (Credentials{}).byName() {
		arguments = append(arguments, strings.ReplaceAll(variable, "_", ""))
	}
	return among(name, arguments...)
}
