package load

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestAStoredPreviewsLogOpensInBothForms(t *testing.T) {
	for stored, want := range map[string]Log{
		`{"log":["one","two"]}`:                {{Text: "one"}, {Text: "two"}},
		`{"log":[{"text":"one","field":"a"}]}`: {{Text: "one", Field: "a"}},
	} {
		var sample Sample
		if err := json.Unmarshal([]byte(stored), &sample); err != nil || !reflect.DeepEqual(sample.Log, want) {
			t.Errorf("%s gave %v, %v", stored, sample.Log, err)
		}
	}
}
