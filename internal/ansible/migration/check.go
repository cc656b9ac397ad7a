// Package migration finds the tasks of a project that would behave differently on Hawser than on kubernetes.core. It
// only reads the files, so it cannot see the values of variables.
package migration

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Finding is a task that is affected by one of the differences between Hawser and kubernetes.core.
type Finding struct {
	File   string
	Line   int
	Module string
	Advice string // what differs and what to do; the same for every task that this difference affects
}

// FormatFindings formats findings for the terminal. Each advice is printed once with its tasks below it, because one
// difference can affect hundreds of tasks. The differences stay in the order in which they were first found.
func FormatFindings(findings []Finding) (lines []string) {
	var advices []string
	places := map[string][]string{}
	for _, f := range findings {
		if places[f.Advice] == nil {
			advices = append(advices, f.Advice)
		}
		places[f.Advice] = append(places[f.Advice], fmt.Sprintf("  %s:%d: %s", f.File, f.Line, f.Module))
	}
	for i, advice := range advices {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(append(lines, advice), places[advice]...)
	}
	return lines
}

// FindIncompatibleTasks returns the findings for the playbooks and roles under path, which may also be a single file.
// It calls skip for each file that it cannot read.
func FindIncompatibleTasks(path string, skip func(file string, err error)) ([]Finding, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot check %s: %w; name a folder of playbooks and roles", path, errors.Unwrap(err))
	}
	files := []string{path}
	if info.IsDir() {
		files = yamlFiles(path, skip)
	}
	var findings []Finding
	for _, file := range files {
		tasks, err := readFile(file)
		if err != nil {
			skip(file, err)
		}
		for _, t := range tasks {
			findings = append(findings, t.findings()...)
		}
	}
	return findings, nil
}

func (t task) findings() (findings []Finding) {
	for _, r := range rules {
		if slices.Contains(r.modules, t.module) && r.affects(t) {
			findings = append(findings, Finding{File: t.file.path, Line: t.line, Module: t.module, Advice: r.advice})
		}
	}
	return findings
}

func readFile(path string) ([]task, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(content, []byte("$ANSIBLE_VAULT;")) && inTaskFolder(path) {
		return nil, errors.New("it is encrypted")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	r := reader{file: &file{path: path, text: string(content)}, seen: map[*yaml.Node]bool{}}
	r.readList(document.Content[0], scope{})
	slices.SortStableFunc(r.tasks, func(a, b task) int { return a.line - b.line })
	return r.tasks, nil
}
