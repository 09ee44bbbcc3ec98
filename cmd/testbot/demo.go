package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"navismoke/internal/files/yamlfile"
	"navismoke/internal/sandbox"
	"navismoke/internal/sandbox/navi"
	"navismoke/internal/sandbox/slacksim"
	"navismoke/internal/smoke"
)

// demoPace is a run section with short gaps.
const demoPace = "send_gap: 50ms, settle: 150ms, grace: 3s, approval_quiet: 500ms, timeout: 8s, poll_interval: 200ms"

//go:embed demo_approval.yaml
var approvalStory []byte

// approvePress is the Match of the faults that the approval story shows.
const approvePress = "press Approve"

type demoCmd struct {
	Break  string `default:"wrong-agent" placeholder:"FAULT" help:"The stand-in's fault (${default}). Give none for a green run, or list to see them all."`
	Model  bool   `help:"Judge expect with a real model: the one in the settings file, or else the default. Needs its key."`
	Launch bool   `help:"Show the launch checks instead. They need no PostgreSQL, and have no fault unless --break names one."`
}

func (demoCmd) Help() string {
	return `Starts a simulated Slack, a stand-in Navi and a private PostgreSQL, and runs the real bot against them. Needs PostgreSQL's server programs.`
}

func (c demoCmd) Run(ctx context.Context, p *process) error {
	if c.Launch {
		return c.launch(ctx, p)
	}
	if c.Break == "list" {
		for _, info := range demoFaults() {
			p.print(fmt.Sprintf("%-24s %-5s  %s", info.Fault, info.Status, info.Description))
		}
		return nil
	}
	fault, err := findFault(c.Break)
	if err != nil {
		return err
	}
	judge, err := c.judge(p)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "navi-smoke-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p.say("Starting a simulated Slack, a stand-in Navi and a private PostgreSQL.")
	box, err := sandbox.Start(ctx, sandbox.Options{Manifest: starter("manifest.yaml"), People: map[string]string{"intern": "SLACK_INTERN_TOKEN"}})
	if err != nil {
		return err
	}
	defer box.Close()
	if err := writeStarter(dir, box.Config(demoPace, judge)); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	served := make(chan struct{})
	go func() {
		defer close(served)
		env := box.Env()
		env["ANTHROPIC_API_KEY"], env["OPENAI_API_KEY"] = p.secrets.AnthropicKey, p.secrets.OpenAIKey
		bot := newProcess(filepath.Join(dir, "config.yaml"), func(name string) string { return env[name] }, io.Discard, p.stderr)
		stop(serveCmd{}.serve(ctx, bot, p.logger().Level(zerolog.WarnLevel)))
	}()
	defer func() { stop(nil); <-served }()
	if err := (demo{p, box, dir}).play(ctx, fault); err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	if !c.Model {
		p.print("\nJudged by rules alone, so expect was not judged. Add --model to have a real model read it.")
	}
	return nil
}

func demoFaults() []navi.Info {
	atApprove := slices.DeleteFunc(navi.ConversationFaults(), func(info navi.Info) bool { return info.Match != approvePress })
	return append(navi.Faults(), atApprove...)
}

func findFault(name string) (navi.Info, error) {
	var names []string
	for _, info := range append(demoFaults(), navi.Info{Fault: "none", Status: "pass"}) {
		if names = append(names, string(info.Fault)); strings.EqualFold(string(info.Fault), name) {
			return info, nil
		}
	}
	return navi.Info{}, fmt.Errorf("unknown fault %q%s; --break list shows them", name, yamlfile.DidYouMean(name, names))
}

// judge returns the inside of the judge section.
func (c demoCmd) judge(p *process) (string, error) {
	if !c.Model {
		return "provider: rules", nil
	}
	cfg, err := p.optionalConfig()
	if err == nil {
		_, err = p.newModelJudge(cfg)
	}
	return fmt.Sprintf("provider: %s, model: %q, base_url: %q", cfg.Judge.Provider, cfg.Judge.Model, cfg.Judge.BaseURL), err
}

// writeStarter fills a new folder with the starter scenarios and the given settings.
func writeStarter(dir, settings string) (err error) {
	for _, name := range []string{"scenarios.yaml", "scenarios.schema.json"} {
		err = errors.Join(err, create(filepath.Join(dir, name), starter(name)))
	}
	return errors.Join(err, create(filepath.Join(dir, "config.yaml"), []byte(settings)))
}

// demo plays the person in Slack.
type demo struct {
	*process
	*sandbox.Sandbox
	// dir holds the bot's settings and scenarios.
	dir string
}

func (d demo) play(ctx context.Context, fault navi.Info) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	if err := d.AwaitConnection(ctx, d.Bot); err != nil {
		return err
	}
	// The fault shows in one of the two stories, and the other is healthy.
	starterFault, approvalFault := fault, navi.Info{Status: "pass"}
	if fault.Match == approvePress {
		starterFault, approvalFault = approvalFault, fault
	}
	err := d.runAndRerun(ctx, starterFault)
	if err == nil {
		err = d.runApproval(ctx, approvalFault)
	}
	d.print("\ntester types: /navi-smoke run\n\n" + d.Slack.Transcript(d.Channel))
	return err
}

// runAndRerun plays the starter scenarios, and once more those that the fault has turned red.
func (d demo) runAndRerun(ctx context.Context, fault navi.Info) error {
	if fault.Scenario != "" {
		d.Navi.Break(fault.Fault, fault.Match, 1)
		d.say("On %s, the stand-in will misbehave once (%s: %s).", fault.Scenario, fault.Fault, fault.Description)
	}
	report, err := d.run(ctx, "/navi-smoke run", fault)
	if err != nil || isGreen(report) {
		return err
	}
	d.say("The report is red, so the user adds 🔁 to it.")
	d.Slack.React(d.Tester, d.Channel, report.TS, smoke.RerunReaction)
	if report, err = d.AwaitReport(ctx, 2); err == nil && !isGreen(report) {
		return exit{1, errors.New("the re-run should have been green, and was not")}
	}
	return err
}

// runApproval gives the bot other scenarios, which it reads afresh for each run.
func (d demo) runApproval(ctx context.Context, fault navi.Info) error {
	if err := os.WriteFile(filepath.Join(d.dir, "scenarios.yaml"), approvalStory, 0o600); err != nil {
		return err
	}
	d.say("Next, a plan waits for approval. An intern presses Approve, and then its owner does, twice.")
	if fault.Fault != "" {
		d.Navi.Break(fault.Fault, fault.Match, 0)
		d.say("The stand-in will misbehave (%s: %s).", fault.Fault, fault.Description)
	}
	_, err := d.run(ctx, "/navi-smoke run tag:approval", fault)
	return err
}

// run types a command, and wants the report that fits the fault.
func (d demo) run(ctx context.Context, command string, fault navi.Info) (report slacksim.Message, err error) {
	d.say("A user types %s.", command)
	earlier := len(d.Reports())
	if _, err := d.Slack.Slash(ctx, d.Tester, d.Channel, command); err != nil {
		return report, err
	}
	if report, err = d.AwaitReport(ctx, earlier+1); err == nil && isGreen(report) != (fault.Status == "pass") {
		err = exit{1, fmt.Errorf("%s should have given %s, and did not", command, fault.Status)}
	}
	return report, err
}

func isGreen(report slacksim.Message) bool {
	return strings.Contains(report.Text, "*Verdict:* all green")
}
