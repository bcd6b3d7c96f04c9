package object

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// maxShown is long enough for an Azure resource ID.
const maxShown = 256

// String renders the value for a message: quoted, on one line, and cut short if long.
func (v Value) String() string {
	switch v.Type() {
	case Absent:
		return "unset"
	case String:
		return Quote(v.Text())
	default:
		var compact bytes.Buffer
		_ = json.Compact(&compact, v.Raw()) // The scanner has checked it.
		return shorten(compact.String())
	}
}

// Quote renders a user's text for a message: quoted, on one line, and cut short if long.
func Quote(text string) string { return strconv.Quote(shorten(text)) }

func shorten(text string) string {
	if len(text) <= maxShown {
		return text
	}
	end := maxShown
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "..."
}
