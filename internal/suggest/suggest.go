// Package suggest finds the name that someone probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared keeps the cost of a very long mistake low.
const maxCompared = 100

// Nearest returns the valid name closest to the given one, or "" if there are none.
func Nearest(given string, valid []string) string {
	given = strings.ToLower(given[:min(len(given), maxCompared)])
	best, least := "", 0
	for _, name := range valid {
		if distance := levenshtein.ComputeDistance(given, strings.ToLower(name)); best == "" || distance < least {
			best, least = name, distance
		}
	}
	return best
}
