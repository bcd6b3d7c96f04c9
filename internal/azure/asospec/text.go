package asospec

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// toJSON converts a patch with the call that CAPZ makes, which reads it as YAML
// unless it starts with a brace. It returns the cause if CAPZ would fail.
func toJSON(text string) (data []byte, cause string) {
	data, err := utilyaml.ToJSON([]byte(text))
	if err != nil {
		return nil, "is neither JSON nor YAML (" + object.Quote(strings.TrimPrefix(err.Error(), "yaml: ")) + ")"
	}
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return nil, "starts like JSON but is not JSON (" + err.Error() + ")"
	}
	return data, ""
}

// budget is the number of bytes that may still be read.
type budget int

// spendOn reports whether a patch fits in the budget. The YAML library limits how many
// nodes aliases expand to, but not their size, so that is measured before they are expanded.
func (b *budget) spendOn(text string) bool {
	if *b -= budget(len(text)); *b < 0 {
		return false
	}
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") || utilyaml.IsJSONBuffer([]byte(text)) {
		return true
	}
	var root yaml.Node
	return yaml.Unmarshal([]byte(text), &root) == nil && b.spendOnAliases(&root, false)
}

func (b *budget) spendOnAliases(n *yaml.Node, aliased bool) bool {
	if aliased {
		if *b -= budget(1 + len(n.Value)); *b < 0 {
			return false
		}
	}
	if n.Kind == yaml.AliasNode {
		return b.spendOnAliases(n.Alias, true)
	}
	for _, child := range n.Content {
		if !b.spendOnAliases(child, aliased) {
			return false
		}
	}
	return true
}
