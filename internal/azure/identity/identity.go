// Package identity says which resource in Azure a Kubernetes object stands for.
package identity

import (
	"strings"

	"github.com/capz-guard/capz-guard/pkg/model"
)

// SamePool reports whether two pools of one cluster are the same node pool in Azure,
// so that deleting either deletes it. Azure compares names without regard to case.
func SamePool(a, b model.Pool) bool {
	name := a.AzureName().Text()
	return name != "" && strings.EqualFold(name, b.AzureName().Text())
}
