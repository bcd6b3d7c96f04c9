package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	valid := []string{"deny", "warn", "allowWhilePaused"}
	for given, want := range map[string]string{
		"wran": "warn", "WARN": "warn", "allow_while_paused": "allowWhilePaused", "": "deny", strings.Repeat("é", 1<<20): "deny",
	} {
		if got := Nearest(given, valid); got != want {
			t.Errorf("%.20s: got %s, want %s", given, got, want)
		}
	}
	if got := Nearest("a", nil); got != "" {
		t.Errorf("got %s from no names", got)
	}
}
