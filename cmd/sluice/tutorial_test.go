package main

import (
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "github.com/trinodb/trino-go-client/trino"

	"sluice/web/webtest/mailbox"
	"sluice/web/webtest/manual"
	"sluice/web/webtest/prereq"
)

// The reader has a mail server and a port of their own, and so has the test.
const (
	tutorialServe = "sluice serve --demo --data tutorial"
	tutorialMail  = "USER:PASSWORD@smtp.example.com?"
	tutorialHost  = "127.0.0.1:8765"
)

// block is a fenced block of a page.
type block struct{ language, text string }

func blocksOf(page string) (blocks []block) {
	for _, match := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block{match[1], match[2]})
	}
	return blocks
}

// scriptOf joins the commands into one script. A command must fail exactly if the page shows an error below it.
func scriptOf(blocks []block) string {
	script := "set -e\n"
	for i, b := range blocks {
		switch {
		case b.language != "sh":
		case i+1 < len(blocks) && strings.HasPrefix(blocks[i+1].text, "Error:"):
			script += "if " + b.text + "; then exit 1; fi\n"
		default:
			script += b.text + "\n"
		}
	}
	return script
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	shell, folder := prereq.Program(t, "sh"), t.TempDir()
	mailServer, letters := mailbox.Start(t)
	page := strings.ReplaceAll(manual.Read(t, "tutorial.md"), tutorialMail, mailServer+"?security=none&")
	blocks := blocksOf(page)
	if blocks[0].text != tutorialServe || strings.Count(page, "://") != 2 || !strings.Contains(page, "smtp://"+mailServer) {
		t.Fatal("the page starts another server, or names an address that this test does not replace with its own")
	}
	server, address, err := startServer(filepath.Join(folder, "tutorial"), "--demo")
	if err != nil {
		t.Fatal(err)
	}
	defer stop(server, os.Kill)

	reader := exec.CommandContext(t.Context(), shell, "-c", scriptOf(blocks[1:]))
	reader.Dir = folder
	reader.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder}
	printed, err := reader.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, printed)
	}
	shown := map[string]string{}
	for _, b := range blocks {
		shown[b.language] = b.text
		if b.language == "text" && !strings.Contains(string(printed), b.text) {
			t.Errorf("the commands did not print %q:\n%s", b.text, printed)
		}
	}
	if len(letters) != 1 {
		t.Fatalf("%d letters came, want 1", len(letters))
	}
	letter := <-letters

	key := regexp.MustCompile(`(?m)^\d+/\w+$`).FindString(string(printed))
	chart := askAsATool(t, shown["uri"], key, address, shown["sql"])
	var mailed int
	for week, revenue := range chart {
		if regexp.MustCompile(week + ` +\d+ +` + regexp.QuoteMeta(revenue)).MatchString(letter) {
			mailed++
		}
	}
	if mailed != 8 {
		t.Errorf("the letter has %d of the chart's weeks, want 8:\n%v\n%s", mailed, chart, letter)
	}
}

// askAsATool connects Trino's own driver with the page's settings, and returns each week's revenue.
func askAsATool(t *testing.T, uri, key, server, query string) map[string]string {
	t.Helper()
	settings := regexp.MustCompile(`^trino://KEY@` + regexp.QuoteMeta(tutorialHost) + `/(\w+)/(\w+)$`).FindStringSubmatch(uri)
	if settings == nil {
		t.Fatalf("the tool's address is %q", uri)
	}
	withKey := strings.Replace(server, "//", "//"+url.QueryEscape(key)+"@", 1)
	db, err := sql.Open("trino", withKey+"?catalog="+settings[1]+"&schema="+settings[2])
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	chart := map[string]string{}
	for rows.Next() {
		var week time.Time
		var revenue string
		if err := rows.Scan(&week, &revenue); err != nil {
			t.Fatal(err)
		}
		chart[week.Format(time.DateOnly)] = revenue
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return chart
}
