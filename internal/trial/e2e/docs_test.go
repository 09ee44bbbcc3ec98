package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"navismoke/internal/sandbox/navi"
	"navismoke/internal/trial/manual"
	"navismoke/internal/trial/rig"
)

const (
	checkout = "../../../"
	gatePage = checkout + "docs/ci.md"
	// exampleBot is the bot's address in the docs.
	exampleBot = "https://navi-smoke.example.com"
)

const oneScenario = "- {id: T-012, title: Sums, message: What is 2 times 3, expect: Six., tags: [jira], reply_contains: ['6']}\n"

func loadExample(t *testing.T, part string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(manual.Example(t, gatePage, "yaml", part)), into); err != nil {
		t.Fatal(err)
	}
}

// shell runs a line as a pipeline would, and wants it to succeed.
func shell(r *rig.Rig, line string) string {
	r.TB.Helper()
	cmd := exec.CommandContext(r.TB.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + filepath.Dir(r.Binary)}
	for name, value := range r.Vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.TB.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func status(t *testing.T, method, url, body string) int {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if body != "" {
		request.Header.Set("Authorization", "Bearer "+apiToken)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestTheStarterForAnyAgent(t *testing.T) {
	r := quick(t)
	r.FinishByReply(navi.Streams)
	r.Must(os.Remove(filepath.Join(r.Dir, "scenarios.yaml")))
	r.Must(os.Remove(filepath.Join(r.Dir, "scenarios.schema.json")))
	// The sandbox's config.yaml stands for the one that a user would fill in.
	out := shell(r, "set -e; testbot init --any-agent; testbot doctor --live; testbot run")
	holds(t, out, "wrote  scenarios.yaml", "live reply", "3/3 passed", "traces")
	r.Write("scenarios.yaml", "- {id: A, title: A, message: A, expect: A, agents: [stock]}\n")
	r.Run(0, "validate") // the schema does not list Navi's specialists
}

func TestTheREADMEsWayInForNavi(t *testing.T) {
	r := quick(t)
	r.Write("scenarios.yaml", oneScenario)
	checks, last, found := strings.Cut(manual.Example(t, checkout+"README.md", "sh", "--dry-run"), "testbot serve")
	if !found || strings.Count(last, "\n") != 1 {
		t.Fatal("the example does not end with serve")
	}
	holds(t, shell(r, "set -e\n"+checks), "SEND — T-012")
	r.Serve()
	r.Type("run")
	holds(t, r.Report(1).Text, "all green")
}

func TestThePipelineExamples(t *testing.T) {
	r := quick(t)
	r.Write("scenarios.yaml", oneScenario)
	_, pipeline, address := gated(r, "--accept-scenarios")
	here := func(line string) string {
		if !strings.Contains(line, exampleBot) {
			t.Fatalf("%q does not name %s, so it cannot be pointed at the sandbox", line, exampleBot)
		}
		return strings.ReplaceAll(line, exampleBot, "http://"+address)
	}

	var steps []struct {
		Run string
		Env map[string]string
	}
	loadExample(t, "--server", &steps)
	holds(t, steps[0].Env["NAVI_SMOKE_API_TOKEN"], "secrets.")
	pipeline.Write("scenarios.yaml", oneScenario)
	pipeline.Vars["GITHUB_SHA"] = "4f2a9c1"
	holds(t, shell(pipeline, here(steps[0].Run)), "1/1 passed", "4f2a9c1")
	holds(t, pipeline.Read("smoke.xml"), "T-012")

	const timeFields = 5
	nightly := strings.Fields(manual.Example(t, gatePage, "cron", "testbot"))[timeFields:]
	holds(t, shell(pipeline, here(strings.Join(nightly, " "))), "3 attempts each")

	if got := status(t, "POST", "http://"+address+"/v1/runs", manual.Example(t, gatePage, "json", "request_id")); got != http.StatusAccepted {
		t.Fatalf("the example's body gave status %d", got)
	}
	holds(t, r.Report(3).Text, "1/1 passed")
}

// host starts the bot with a container's arguments, once its port and mounts are seen to fit the image.
func host(t *testing.T, args []string, port, config, state string) (address string) {
	dockerfile, err := os.ReadFile(checkout + "Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	holds(t, string(dockerfile), "WORKDIR "+config+"\n", "VOLUME "+state+"\n")
	if len(args) != 3 || args[0] != "serve" || args[2] != ":"+port {
		t.Fatalf("%v does not serve on port %s", args, port)
	}
	r := quick(t)
	r.Vars["NAVI_SMOKE_API_TOKEN"], r.Vars["NAVI_SMOKE_STATE_DIR"], address = apiToken, t.TempDir(), rig.FreeAddress(t)
	r.Serve(args[1], address)
	if _, err := os.Stat(filepath.Join(r.Dir, ".navi-smoke")); err == nil {
		t.Error("the bot wrote in the folder that is mounted read-only")
	}
	return address
}

func TestTheComposeExample(t *testing.T) {
	var file struct {
		Services map[string]struct{ Command, Ports, Volumes []string }
	}
	loadExample(t, "services:", &file)
	bot := file.Services["navi-smoke"]
	field := func(text string, n int) string { return strings.Split(text, ":")[n] }
	address := host(t, bot.Command, field(bot.Ports[0], 2), field(bot.Volumes[0], 1), field(bot.Volumes[1], 1))
	if got := status(t, "GET", "http://"+address+"/readyz", ""); got != http.StatusOK {
		t.Errorf("the bot is not ready: status %d", got)
	}
}

func TestTheKubernetesExample(t *testing.T) {
	type probe struct {
		Get struct{ Path, Port string } `yaml:"httpGet"`
	}
	type container struct {
		Args      []string
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
		Mounts    []struct {
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct{ Containers []container }
			}
		}
	}
	loadExample(t, "kind: Deployment", &deployment)
	bot := deployment.Spec.Template.Spec.Containers[0]
	address := host(t, bot.Args, bot.Liveness.Get.Port, bot.Mounts[0].Path, bot.Mounts[1].Path)
	for _, p := range []probe{bot.Liveness, bot.Readiness} {
		if got := status(t, "GET", "http://"+address+p.Get.Path, ""); got != http.StatusOK || p.Get.Port != bot.Liveness.Get.Port {
			t.Errorf("the probe %+v gave status %d", p.Get, got)
		}
	}
}
