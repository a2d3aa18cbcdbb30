package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/web/webtest/mailbox"
	"sluice/web/webtest/manual"
	"sluice/web/webtest/prereq"
)

// The reader has a mail server and a port of their own, and so has the test.
const (
	tutorialServe = "sluice serve --demo --data tutorial"
	tutorialMail  = "USER:PASSWORD@smtp.example.com?"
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
	server, _, err := startServer(filepath.Join(folder, "tutorial"), "--demo")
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
	for _, b := range blocks {
		if b.language == "text" && !strings.Contains(string(printed), b.text) {
			t.Errorf("the commands did not print %q:\n%s", b.text, printed)
		}
	}
	if len(letters) != 1 {
		t.Fatalf("%d letters came, want 1", len(letters))
	}
	letter := <-letters
	if !strings.Contains(letter, "To: <you@example.com>") || !strings.Contains(letter, "8 rows.") {
		t.Errorf("the letter is:\n%s", letter)
	}
}
