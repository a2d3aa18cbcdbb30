package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sluice": main})
}

// TestScripts runs each script twice: alone, and through a server on the same
// data directory. A script can tell which by [server].
func TestScripts(t *testing.T) {
	for name, withServer := range map[string]bool{"alone": false, "server": true} {
		t.Run(name, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:       "testdata",
				Condition: func(string) (bool, error) { return withServer, nil },
				Setup: func(env *testscript.Env) error {
					data := filepath.Join(env.WorkDir, "data")
					env.Setenv("SLUICE_DATA", data)
					env.Setenv("TZ", "UTC")
					// Most commands then end before their first collection.
					env.Setenv("GOGC", "400")
					env.Setenv("NEWLINE", "\n")
					if !withServer {
						return nil
					}
					server, url, err := startServer(data)
					if err == nil {
						env.Setenv("URL", url)
						env.Setenv("HOST", strings.TrimPrefix(url, "http://"))
						env.Defer(func() { stop(server, os.Kill) })
					}
					return err
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					// status N COMMAND runs a command that must end with that exit status.
					"status": func(ts *testscript.TestScript, _ bool, args []string) {
						status := 0
						if exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); failed {
							status = exit.ExitCode()
						}
						if strconv.Itoa(status) != args[0] {
							ts.Fatalf("the exit status is %d", status)
						}
					},
					// capture NAME sets a variable to the first word of the last output.
					"capture": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Setenv(args[0], regexp.MustCompile(`\S+`).FindString(ts.ReadFile("stdout")))
					},
				},
			})
		})
	}
}

// startServer returns once the server has said where it listens.
func startServer(data string, flags ...string) (server *exec.Cmd, url string, err error) {
	server = exec.Command("sluice", append([]string{"serve", "--data", data, "--listen", "127.0.0.1:0"}, flags...)...)
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := server.Start(); err != nil {
		return nil, "", err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if url := regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text()); url != "" {
			return server, url, nil
		}
	}
	return nil, "", server.Wait()
}

// stop signals a process and returns its exit code.
func stop(process *exec.Cmd, signal os.Signal) int {
	_ = process.Process.Signal(signal) // it may have ended already
	_ = process.Wait()                 // the exit code says how
	return process.ProcessState.ExitCode()
}
