package alert

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

func TestWebhookFormats(t *testing.T) {
	m := message{Title: "Source 'a_b' failed", Detail: "@everyone [pay](http://x.test)\n\nsecond", URL: "http://sluice.test/jobs/1"}
	for format, want := range map[string]string{
		"teams": `{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive","content":{` +
			`"$schema":"http://adaptivecards.io/schemas/adaptive-card.json","type":"AdaptiveCard","version":"1.2","body":[` +
			`{"type":"RichTextBlock","inlines":[{"type":"TextRun","text":"Source 'a_b' failed","weight":"Bolder"}]},` +
			`{"type":"RichTextBlock","inlines":[{"type":"TextRun","text":"@everyone [pay](http://x.test)"}]},` +
			`{"type":"RichTextBlock","inlines":[{"type":"TextRun","text":"second"}]}],` +
			`"actions":[{"type":"Action.OpenUrl","title":"Open in Sluice","url":"http://sluice.test/jobs/1"}]}}]}`,
		"discord": `{"content":"**Source 'a\\_b' failed**\n@everyone \\[pay\\](http://x.test)\n\nsecond\nhttp://sluice.test/jobs/1",` +
			`"flags":4,"allowed_mentions":{"parse":[]}}`,
	} {
		if got, err := bodyOf(format, m); string(got) != want {
			t.Errorf("%s: got %s, %v\nwant %s", format, got, err, want)
		}
	}

	// A webhook that was saved before there were formats has none.
	body, _ := bodyOf("", m)
	var plain payload
	if err := json.Unmarshal(body, &plain); err != nil || plain.Title != m.Title || plain.Text == "" {
		t.Errorf("got %s, %v", body, err)
	}
}

func TestALongAlertFitsDiscord(t *testing.T) {
	m := message{Title: "Failed", Detail: strings.Repeat("*🙂", 1000), URL: "http://sluice.test/jobs/1"}
	body, _ := bodyOf("discord", m)
	content := gjson.GetBytes(body, "content").String()
	if length := len(utf16.Encode([]rune(content))); length > 2000 || !strings.HasSuffix(content, m.URL) {
		t.Errorf("%d characters: %s", length, content)
	}
}
