package tableset

import (
	"slices"
	"testing"

	"sluice/connectors"
	"sluice/connectors/httpsource"
	"sluice/connectors/option"
	"sluice/db/record"
	"sluice/jobs/source/config"
)

func TestAKeyInAnOverrideIsMergedOn(t *testing.T) {
	m := &Member{
		Table:    connectors.Table{Name: "tickets", Method: connectors.Whole, Options: option.Values{"content": "api", "path": "/tickets"}},
		Override: config.Override{In: option.Values{"incremental": "true", "time_field": "updated_at", "key": "number"}},
	}
	c, err := m.Config(config.Config{}, httpsource.New().Spec())
	if err != nil || c.Out.Mode != record.Merge || !slices.Equal(c.Out.MergeKeys, []string{"number"}) {
		t.Errorf("got %s on %v, %v", c.Out.Mode, c.Out.MergeKeys, err)
	}
}
