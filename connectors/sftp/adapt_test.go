package sftp

import (
	"maps"
	"slices"
	"testing"

	"sluice/connectors/option"
)

func TestTreasureDatasKeysKeepTheirMeaning(t *testing.T) {
	for root, path := range map[string]string{"true": "results/a", "false": "/results/a"} {
		given := option.Values{"user_directory_is_root": root, "path_prefix": "/results/a", "timeout": "600", "secret_key_file": "KEY"}
		values, ignored, err := New().Spec().Adapted(given)
		want := option.Values{"path_prefix": path, "secret_key": "KEY", "auth_method": "key_pair"}
		if err != nil || !maps.Equal(values, want) || !slices.Equal(ignored, []string{"timeout"}) {
			t.Errorf("%s: got %v, %v and %v", root, values, ignored, err)
		}
	}
}
