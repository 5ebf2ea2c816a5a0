package ddevsim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"ralph/internal/text/jsonfile"

	"go.yaml.in/yaml/v3"
)

// settings are the keys of .ddev/config.yaml that the stand-in knows.
type settings struct {
	Name           string                         `yaml:"name"`
	Type           string                         `yaml:"type"`
	Docroot        string                         `yaml:"docroot"`
	ComposerRoot   string                         `yaml:"composer_root"`
	WebEnvironment []string                       `yaml:"web_environment"`
	Hooks          map[string][]map[string]string `yaml:"hooks"`
}

// record is what DDEV remembers of a project.
type record struct {
	Root    string
	Running bool
}

// project is the one that a call is about.
type project struct {
	home                   home
	config                 Config
	skipHooks, skipPrompts bool
	settings
	record
}

func (p *project) path(names ...string) string {
	return p.home.path(append([]string{"projects", p.Name}, names...)...)
}

// open finds the nearest project from the present folder upwards.
func (p *project) open() error {
	root, err := os.Getwd()
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	for ; !exists(filepath.Join(root, ".ddev", "config.yaml")); root = filepath.Dir(root) {
		if root == "/" {
			return errors.New("could not find a project: no .ddev/config.yaml file was found in this directory or any parent")
		}
	}
	p.settings = settings{}
	overrides, _ := filepath.Glob(filepath.Join(root, ".ddev", "config.*.y*ml"))
	for _, file := range append([]string{filepath.Join(root, ".ddev", "config.yaml")}, overrides...) {
		data, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(data, &p.settings)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	p.Name = cmp.Or(p.Name, filepath.Base(root))
	p.record = record{}
	if err := jsonfile.ReadIfThere(p.path("project.json"), &p.record); err != nil {
		return err
	}
	switch p.Root {
	case root:
		return nil
	case "":
		p.Root = root
		if p.config.Stopped {
			return nil
		}
		return errors.Join(p.setRunning(true), p.sync())
	default:
		return fmt.Errorf("project %s already exists in %s", p.Name, p.Root)
	}
}

func (p *project) setRunning(running bool) error {
	if err := os.MkdirAll(p.path(), 0o755); err != nil {
		return err
	}
	p.Running = running
	return jsonfile.Write(p.path("project.json"), p.record, 0o644)
}

func (p *project) ensureRunning() error {
	if p.Running {
		return nil
	}
	return p.start()
}

// upgradeCheck powers off all projects at the first start after an upgrade, as DDEV after 1.25.3 does when it has no terminal.
func (p *project) upgradeCheck() error {
	var last string
	if err := jsonfile.ReadIfThere(p.home.path("version.json"), &last); err != nil || last == p.config.Version {
		return err
	}
	err := jsonfile.Write(p.home.path("version.json"), p.config.Version, 0o644)
	if p.skipPrompts {
		return err
	}
	files, _ := filepath.Glob(p.home.path("projects", "*", "project.json"))
	for _, file := range files {
		var other record
		err = errors.Join(err, jsonfile.ReadIfThere(file, &other))
		err = errors.Join(err, jsonfile.Write(file, record{Root: other.Root}, 0o644))
	}
	return err
}

func (p *project) start() error {
	if err := p.upgradeCheck(); err != nil {
		return err
	}
	compose := fmt.Sprintf("#ddev-generated\n# %s\n", time.Now())
	err := errors.Join(os.WriteFile(filepath.Join(p.Root, ".ddev", ".ddev-docker-compose-full.yaml"), []byte(compose), 0o644),
		p.setRunning(true), p.sync())
	p.hook("post-start")
	return err
}

// hook runs a hook's tasks. As in DDEV, one that fails is passed over.
func (p *project) hook(name string) {
	if p.skipHooks {
		return
	}
	for _, task := range p.Hooks[name] {
		if line, ok := task["exec-host"]; ok {
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir = p.Root
			_ = passThrough(cmd)
		} else {
			_ = p.inContainer("", []string{"sh", "-c", task["exec"]})
		}
	}
}

func (p *project) hostname() string { return p.Name + ".ddev.site" }

func (p *project) url() string {
	if p.config.Router.HTTPSPort != 0 {
		return fmt.Sprintf("https://%s:%d", p.hostname(), p.config.Router.HTTPSPort)
	}
	if p.config.Router.HTTPPort != 0 {
		return fmt.Sprintf("http://%s:%d", p.hostname(), p.config.Router.HTTPPort)
	}
	return "http://" + p.hostname()
}

func (p *project) describe(asJSON bool) error {
	p.hook("pre-describe")
	status := "stopped"
	if p.Running {
		status = "running"
	}
	if !asJSON {
		_, err := fmt.Printf("Project: %s %s %s\n", p.Name, status, p.url())
		return err
	}
	// A site that is not served names no port, so that nothing dials the machine's own 80 or 443.
	port := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	return printRaw(struct {
		Name      string   `json:"name"`
		Status    string   `json:"status"`
		Approot   string   `json:"approot"`
		Docroot   string   `json:"docroot"`
		Type      string   `json:"type"`
		URL       string   `json:"primary_url"`
		Hostnames []string `json:"hostnames"`
		HTTPPort  string   `json:"router_http_port"`
		HTTPSPort string   `json:"router_https_port"`
		Mutagen   bool     `json:"mutagen_enabled"`
	}{
		p.Name, status, p.Root, p.Docroot, p.Type, p.url(), []string{p.hostname()},
		port(p.config.Router.HTTPPort), port(p.config.Router.HTTPSPort), p.config.Mutagen,
	})
}
