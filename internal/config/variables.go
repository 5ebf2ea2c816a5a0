package config

import (
	"path"
	"slices"
	"strings"
)

// ModelVariables tell Claude Code where and how to ask its model, with any provider. None is a secret.
const ModelVariables = `ANTHROPIC_BASE_URL ANTHROPIC_BETAS ANTHROPIC_DEFAULT_*_MODEL* ANTHROPIC_SMALL_FAST_MODEL* ANTHROPIC_CUSTOM_MODEL_OPTION*
	API_TIMEOUT_MS CLAUDE_CODE_MAX_RETRIES CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_SUBAGENT_MODEL CLAUDE_CODE_USE_GATEWAY
	CLAUDE_CODE_API_KEY_HELPER_TTL_MS CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS DISABLE_PROMPT_CACHING*
	CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING`

// NameIn reports whether a variable's name fits one of the patterns. White space separates them, and * stands for any text.
func NameIn(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

// Without returns environ without the variables whose names fit the patterns.
func Without(environ []string, patterns string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return NameIn(name, patterns)
	})
}
