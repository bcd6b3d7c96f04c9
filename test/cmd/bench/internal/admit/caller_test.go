package admit

import (
	"errors"
	"testing"
)

func TestOnlyTheRightVerdictPasses(t *testing.T) {
	admitted, denied := Request{uid: "u"}, Request{uid: "u", DeniedBy: "a"}
	requests := map[string]Request{"admitted": admitted, "denied": denied, "warned": denied.AsWarning(), "denied in other words": {uid: "u", DeniedBy: "a", Saying: "y"}}
	const noVerdict = `{"response": {"uid": "u", "status": {"code": 503, "message": "[a] failed"}}}`
	for reply, rightFor := range map[string]string{
		admitted.Reply(): "admitted",
		`{"response": {"uid": "u", "status": {"code": 403, "message": "[a] x"}}}`: "denied",
		`{"response": {"uid": "u", "allowed": true, "warnings": ["[a] x"]}}`:      "warned",
		`{"response": {"uid": "u", "status": {"code": 403, "message": "[b] x"}}}`: "",
		`{"response": {"uid": "u", "allowed": true, "warnings": ["[b] x"]}}`:      "",
		`{"response": {"uid": "other", "allowed": true}}`:                         "",
		`{}`:      "",
		noVerdict: "",
	} {
		for name, request := range requests {
			err := request.check([]byte(reply))
			if (err == nil) != (name == rightFor) || errors.Is(err, ErrNoVerdict) != (reply == noVerdict) {
				t.Errorf("a request to be %s, answered %s: got %v", name, reply, err)
			}
		}
	}
}
