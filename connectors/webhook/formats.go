package webhook

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf16"
)

// The chat services. Each reads a body of its own shape.
const (
	Slack   = "slack"
	Teams   = "teams"
	Discord = "discord"
)

// Message is plain text for a chat service.
type Message struct{ Title, Detail, URL string }

// For returns the body that a service reads.
func (m Message) For(service string) ([]byte, error) {
	switch service {
	case Teams:
		return json.Marshal(forTeams(m))
	case Discord:
		return json.Marshal(forDiscord(m))
	default:
		return json.Marshal(m.ForSlack())
	}
}

// inert keeps text from being read as a link or a mention. Slack's own are in
// angle brackets; its imitators also take a bare @channel, which a zero-width
// space breaks.
var inert = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

// SlackPayload may be given further fields, which Slack ignores.
type SlackPayload struct {
	Text     string `json:"text"`
	Markdown bool   `json:"mrkdwn"`
}

func (m Message) ForSlack() SlackPayload {
	return SlackPayload{Text: inert.Replace(strings.TrimSpace(m.Title + "\n" + m.Detail + "\n" + m.URL))}
}

// teamsPayload holds one Adaptive Card. Teams answers any other JSON with a success, and shows nothing.
type teamsPayload struct {
	Type        string           `json:"type"`
	Attachments []cardAttachment `json:"attachments"`
}

type cardAttachment struct {
	ContentType string `json:"contentType"`
	Content     card   `json:"content"`
}

type card struct {
	Schema  string        `json:"$schema"`
	Type    string        `json:"type"`
	Version string        `json:"version"`
	Body    []cardElement `json:"body"`
	Actions []cardElement `json:"actions,omitempty"`
}

type cardElement struct {
	Type    string        `json:"type"`
	Inlines []cardElement `json:"inlines,omitempty"`
	Text    string        `json:"text,omitempty"`
	Weight  string        `json:"weight,omitempty"`
	Title   string        `json:"title,omitempty"`
	URL     string        `json:"url,omitempty"`
}

func forTeams(m Message) teamsPayload {
	// Unlike a TextBlock, a TextRun is not read as Markdown.
	paragraph := func(text, weight string) cardElement {
		return cardElement{Type: "RichTextBlock", Inlines: []cardElement{{Type: "TextRun", Text: text, Weight: weight}}}
	}
	content := card{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	content.Body = append(content.Body, paragraph(m.Title, "Bolder"))
	for _, line := range strings.FieldsFunc(m.Detail, func(r rune) bool { return r == '\n' }) {
		content.Body = append(content.Body, paragraph(line, ""))
	}
	if m.URL != "" {
		content.Actions = []cardElement{{Type: "Action.OpenUrl", Title: "Open in Sluice", URL: m.URL}}
	}
	return teamsPayload{Type: "message", Attachments: []cardAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: content}}}
}

const (
	// longestDiscordContent is in characters. Discord refuses a longer message.
	longestDiscordContent = 2000
	suppressEmbeds        = 1 << 2
)

type discordPayload struct {
	Content string `json:"content"`
	Flags   int    `json:"flags"`
	// An empty list of mentions to parse keeps @everyone in an error from calling anyone.
	AllowedMentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

var markdownSyntax = regexp.MustCompile("[\\\\*_~`|<>#\\[\\]]")

func forDiscord(m Message) discordPayload {
	escape := func(text string) string { return markdownSyntax.ReplaceAllString(text, `\$0`) }
	text := "**" + escape(m.Title) + "**\n" + escape(m.Detail)
	ending := "\n" + m.URL
	// Counting in UTF-16 is safe whichever way Discord counts an emoji.
	units := utf16.Encode([]rune(text))
	if room := max(longestDiscordContent-len(ending), 1); len(units) > room {
		text = string(utf16.Decode(units[:room-1])) + "…"
	}
	return discordPayload{Content: strings.TrimSpace(text + ending), Flags: suppressEmbeds}
}
