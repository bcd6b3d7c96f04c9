package compat

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/internal/repo"
	"github.com/capz-guard/capz-guard/test/internal/tools"
)

func chartPath(t *testing.T) string {
	t.Helper()
	root, err := repo.Root()
	must(t, err)
	return filepath.Join(root, "deploy", "helm", "capz-guard")
}

var (
	// incidental matches the facts that no value is about, and that may change:
	// versions, checksums, and how entries, permissions and alerts are worded.
	incidental = regexp.MustCompile(`helm\.sh/chart|app\.kubernetes\.io/version|checksum|\.matchConditions|Role\S* \.rules|\.json = |\.groups\[\S*\]\.rules\[\w+\]\.(expr|annotations)|\.image = "capz-guard:`)
	// entryName matches the name of a webhook entry. Which entry takes a resource may change.
	entryName = regexp.MustCompile(`\.webhooks\[[^]]*\]`)
	// identity matches the facts by which an upgrade, a scrape or a selector finds an object.
	identity = regexp.MustCompile(` \.(kind|metadata\.(name|labels)|spec\.(selector|ports|secretName|template\.metadata\.labels))\b|\.webhooks\[\]\.(name|clientConfig)|\.rules\[\]\.resources`)
)

func identities(all facts) facts {
	return slices.DeleteFunc(slices.Clone(all), func(fact string) bool { return !identity.MatchString(fact) })
}

// render returns the facts of the chart's objects. It names each object by its
// kind and by what its name adds to the Deployment's, which values can change.
func render(t *testing.T, values string) facts {
	t.Helper()
	helm, err := tools.Path(t.Context(), "helm")
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), helm, "template", "guard", chartPath(t), "--namespace", "system", "--values", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(values), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, &stderr)
	}

	var objects []unstructured.Unstructured
	var prefix string
	for document := range strings.SplitSeq(string(out), "\n---\n") {
		var obj unstructured.Unstructured
		if must(t, yaml.Unmarshal([]byte(document), &obj.Object)); obj.GetKind() == "Deployment" {
			prefix = obj.GetName()
		}
		if obj.Object != nil {
			objects = append(objects, obj)
		}
	}
	var all facts
	for _, obj := range objects {
		name := obj.GetKind() + strings.TrimPrefix(obj.GetName(), prefix) + " "
		if config, ok, _ := unstructured.NestedString(obj.Object, "data", "config.yaml"); ok {
			all.addDocument(t, name+"config.yaml", config)
			unstructured.RemoveNestedField(obj.Object, "data", "config.yaml")
		}
		all.addValue(name, obj.Object)
	}
	for i, fact := range all {
		all[i] = entryName.ReplaceAllString(fact, ".webhooks[]")
	}
	return slices.DeleteFunc(all, incidental.MatchString)
}

// effect returns what some values add to the default objects, and the objects and fields that they take away.
func effect(defaults, changed facts) facts {
	result := changed.without(defaults)
	for _, fact := range defaults.without(changed) {
		path, _, _ := strings.Cut(fact, " = ")
		object, _, _ := strings.Cut(path, " ")
		has := func(prefix string) bool {
			return slices.ContainsFunc(changed, func(other string) bool { return strings.HasPrefix(other, prefix) })
		}
		if !has(object + " ") {
			result.add("%s is absent", object)
		} else if !has(path + " = ") {
			result.add("%s is absent", path)
		}
	}
	return result
}

func TestChartValues(t *testing.T) {
	defaults := render(t, "")

	t.Run("objects", func(t *testing.T) {
		identities(defaults).mustIncludeRecorded(t, "chart/objects.txt")
	})

	t.Run("defaults", func(t *testing.T) {
		var current, released facts
		current.addDocument(t, "", readFile(t, chartPath(t), "values.yaml"))
		text, err := yaml.YAMLToJSON([]byte(readFile(t, chartPath(t), "values.yaml")))
		must(t, err)
		text, err = yaml.JSONToYAML(text)
		must(t, err)
		values := recorded(t, "chart/values.yaml", string(text))
		released.addDocument(t, "", values)
		// An empty mapping may gain members.
		current.mustInclude(t, slices.DeleteFunc(released, func(fact string) bool { return strings.HasSuffix(fact, " = {}") }))
		// An upgrade with --reuse-values passes the release's defaults as if a user had set them.
		render(t, values).mustInclude(t, defaults)
	})

	t.Run("config", func(t *testing.T) {
		config := replace(t, readFile(t, "testdata", "config.yaml"), "apiVersion: capz-guard/v1\nkind: Config\n", "")
		rendered := render(t, "config:\n  "+strings.ReplaceAll(config, "\n", "\n  "))
		var file facts
		file.addDocument(t, "ConfigMap config.yaml", readFile(t, "testdata", "config.yaml"))
		rendered.mustInclude(t, file)
		rendered.mustInclude(t, recordedFacts(t, "chart/config.txt", identities(rendered.without(defaults))))
	})

	files, err := filepath.Glob("testdata/values/*.yaml")
	must(t, err)
	var fixtures []string
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		fixtures = append(fixtures, readFile(t, file))
		t.Run(name, func(t *testing.T) {
			rendered := render(t, readFile(t, file))
			effects := effect(defaults, rendered)
			// What a value once added may since have become a default.
			append(rendered, effects...).mustInclude(t, recordedFacts(t, "chart/"+name+".txt", effects))
		})
	}
	if *record {
		mustSetEveryKey(t, readFile(t, chartPath(t), "values.schema.json"), strings.Join(fixtures, "\n---\n"),
			func(key string) bool { return strings.HasPrefix(key, ".config") })
	}
}
