package stack

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strconv"
)

// The go line of go.mod is only the oldest Go that the module accepts, so it does not choose the image.
var goToolchain = regexp.MustCompile(`(?m)^\s*toolchain\s+go(1\.\d+)`)

func golang(f folder) (part, error) {
	manifest, err := f.text("go.mod")
	pinned, pinErr := f.pinned("go", "golang")
	p := part{Stack: Stack{Name: "Go"}, base: "golang:" + cmp.Or(pinned, captured(goToolchain, manifest), "1"), packages: []string{"golang"}}
	p.Test = []string{f.local("go test ./...")}
	p.Gate = []string{f.local("go vet ./..."), p.Test[0]}
	return p, cmp.Or(err, pinErr)
}

func rust(f folder) (part, error) {
	test := "cargo test --workspace"
	if _, locked := f.nearest("Cargo.lock"); locked {
		test += " --locked"
	}
	// The image's rustup follows a rust-toolchain file by itself.
	p := part{Stack: Stack{Name: "Rust"}, base: "rust:1", packages: []string{"build-essential", "cargo"}}
	p.Test = []string{f.local(test)}
	p.Gate = p.Test
	p.Tests = f.rooted("**/{test,tests}.rs", "**/*_tests.rs")
	p.Protected = f.rooted(".cargo/config{,.toml}", "rust-toolchain{,.toml}")
	return p, nil
}

// javaRelease finds the Java version in Maven's properties, in a Gradle build or in its version catalogue.
var javaRelease = regexp.MustCompile(`(?m)(?:<(?:java\.version|maven\.compiler\.(?:release|source)|release)>\s*|` +
	`(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*|JavaVersion\.VERSION_|^\s*(?:jdk|java|sourceCompatibility)\s*=\s*["']?)(\d+)`)

func java(f folder) (part, error) {
	var p part
	if f.has("pom.xml") {
		// The phases after test often sign or publish.
		p.Name, p.Test = "Maven", []string{f.local(wrapper(f, "mvnw", "mvn") + " --batch-mode test")}
		p.Protected = f.rooted("mvnw", ".mvn/**")
		if !f.has("mvnw") {
			p.packages = []string{"maven"}
		}
	} else {
		// A job ends with all of its processes, so a daemon would be of no use.
		p.Name, p.Test = "Gradle", []string{f.local(wrapper(f, "gradlew", "gradle") + " --no-daemon check")}
		p.Protected = f.rooted("gradlew", "gradle/wrapper/**")
		if !f.has("gradlew") {
			p.Notes = []string{"The containers have no Gradle. Run `gradle wrapper`, commit its files, and call ./gradlew in the gate."}
		}
	}
	p.Gate = p.Test
	p.Tests = f.rooted("**/src/{*Test,testFixtures,it}/**")
	build, err := f.text("pom.xml", "{,*/}build.gradle{,.kts}", "gradle/libs.versions.toml")
	pinned, pinErr := f.pinned("java")
	// The JDK's own images are not Debian's. Debian 12 has Java 17, and Debian 13 has 21 and 25.
	jdk := "default-jdk-headless"
	if release, _ := strconv.ParseFloat(cmp.Or(pinned, captured(javaRelease, build)), 64); release >= 22 {
		p.ImageBase, jdk = "debian:trixie-slim", "openjdk-25-jdk-headless"
	} else if release >= 18 {
		p.ImageBase, jdk = "debian:trixie-slim", "openjdk-21-jdk-headless"
	}
	p.packages = append(p.packages, jdk)
	return p, cmp.Or(err, pinErr)
}

// wrapper returns how the project's wrapper script is started, or the installed program if there is none.
func wrapper(f folder, script, installed string) string {
	info, err := fs.Stat(f.files, path.Join(f.dir, script))
	switch {
	case err != nil || !f.has(script):
		return installed
	case info.Mode()&0o111 == 0: // as when it was committed on Windows
		return "sh ./" + script
	}
	return "./" + script
}

var testTarget = regexp.MustCompile(`(?m)^(test|check)\s*:(?:[^=]|$)`)

func makefile(f folder) (part, error) {
	text, err := f.text("{Makefile,makefile,GNUmakefile}")
	p := part{Stack: Stack{Name: "a Makefile"}, packages: []string{"build-essential"}}
	if target := captured(testTarget, text); target != "" {
		p.Gate = []string{"make " + target}
	}
	return p, err
}
