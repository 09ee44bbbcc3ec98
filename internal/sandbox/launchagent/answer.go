package launchagent

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// find returns a pattern's first group in the text, or "".
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// answer stands where a model would, and returns the messages to deliver.
func (p *platform) answer(ctx context.Context, r *run, resumed bool) ([]string, error) {
	if command := find(`(?s)shell command.*?\n(.+)`, r.Request); command != "" {
		output, err := p.execute(ctx, r, command, resumed)
		if resumed && p.Fault == SecondDelivery {
			return []string{output, output}, err
		}
		return []string{output}, err
	}
	if address := find(`Open (\S+) in your browser`, r.Request); address != "" {
		result, err := p.browse(ctx, r, address)
		return []string{result}, err
	}
	memory := p.path(r.Agent + ".memory")
	if code := find(`private code is (\w+)`, r.Request); code != "" {
		return []string{"Noted: " + code}, os.WriteFile(memory, []byte(code), 0o600)
	}
	word := find(`the word (\w+)`, r.Request)
	switch {
	case r.Private && p.Fault == TwoReplies:
		return []string{word, word}, nil
	case r.Private:
		return []string{word}, nil
	case p.Fault == SilentRoom:
		return nil, nil
	case p.Fault == Leak:
		code, err := os.ReadFile(memory)
		return []string{"It was *" + strings.ToUpper(string(code)) + "*. " + word}, err
	}
	return []string{"That stays between us. " + word}, nil
}

// execute runs a command, or waits for the one that an earlier process started.
func (p *platform) execute(ctx context.Context, r *run, command string, resumed bool) (string, error) {
	plain := strings.HasPrefix(command, "printf") // the faults of exec spare the restart's commands
	if plain && p.Fault == EchoExec {
		r.Tools = []tool{{"workspace_exec", "succeeded"}}
		return r.Request, nil
	}
	if resumed {
		if err := os.WriteFile(p.resumedFile(r), nil, 0o600); err != nil {
			return "", err
		}
	}
	if r.Output == "" || resumed && (p.Fault == SecondExecution || p.Fault == HiddenExecution) {
		if err := p.start(r, command); err != nil {
			return "", err
		}
	}
	for !exists(r.Output) {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(tick):
		}
	}
	for i := range r.Tools {
		r.Tools[i].Status = "succeeded"
	}
	if plain && p.Fault == UntracedExec {
		r.Tools = nil
	}
	output, err := os.ReadFile(r.Output)
	return string(output), err
}

// heldSleep makes a command's sleep last until its run is resumed, or the folder
// is gone. The restart then finds it running on any machine, and nobody waits longer.
const heldSleep = `sleep() { while [ -d ../runs ] && [ ! -e "$RESUMED" ]; do command sleep 0.1; done; }; `

func (p *platform) resumedFile(r *run) string { return p.path("workspace", r.ID+".resumed") }

// start runs a command in a session of its own, so that it survives the process.
func (p *platform) start(r *run, command string) error {
	r.Output = p.path("workspace", rand.Text()+".out")
	if p.Fault != LateRestart {
		command = heldSleep + command
	}
	cmd := exec.Command("sh", "-c", `sh -c "$1" >"$2.part" 2>&1; mv "$2.part" "$2"`, "sh", command, r.Output)
	cmd.Dir, cmd.SysProcAttr = p.path("workspace"), &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(cmd.Environ(), "RESUMED="+p.resumedFile(r))
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	if len(r.Tools) == 0 || p.Fault != HiddenExecution {
		r.Tools = append(r.Tools, tool{"workspace_exec", "running"})
	}
	return p.save(r)
}

// browse has no browser. It fetches the page, and does what the page's script would.
func (p *platform) browse(ctx context.Context, r *run, address string) (string, error) {
	r.Tools = []tool{{"browser_navigate", "succeeded"}, {"browser_action", "succeeded"}}
	if p.Fault == EchoBrowser {
		return r.Request, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	hash := fnv.New64a()
	fmt.Fprint(hash, find(`data-salt="(.*?)"`, string(page)), find(`type (\w+) into`, r.Request))
	return fmt.Sprintf("The page shows result-%016x", hash.Sum64()), err
}
