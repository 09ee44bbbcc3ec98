//go:build full

package install

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"navismoke/internal/trial/manual"
)

const (
	root    = "../../.."
	version = "v0.0.0-trial"
)

func TestFullArchive(t *testing.T) {
	out, home := filepath.Join(t.TempDir(), "with space"), t.TempDir()
	run(t, root, with("PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH), "sh", "scripts/dist.sh", version, out)
	name := fmt.Sprintf("testbot_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(out, name+".tar.gz")
	want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(read(t, archive)), name)
	if got := string(read(t, filepath.Join(out, "checksums.txt"))); got != want {
		t.Errorf("checksums.txt holds %q, want %q", got, want)
	}
	run(t, home, nil, "tar", "-xzf", archive)
	use(t, filepath.Join(home, name, "testbot"), version)
	for _, example := range []string{"bolt-agent", "chat-sdk-agent", "openai-agent", "python-agent"} {
		expect(t, run(t, filepath.Join(home, name, "examples", example), nil, "../../testbot", "validate", "scenarios.yaml"), "is valid")
	}
}

func TestFullArchiveRefusesBadVersions(t *testing.T) {
	for _, bad := range []string{"", "--help", "v1 -X a=b", "../v1"} {
		out, err := exec.CommandContext(t.Context(), "sh", root+"/scripts/dist.sh", bad, t.TempDir()).CombinedOutput()
		if err == nil || !strings.HasPrefix(string(out), "usage:") {
			t.Errorf("version %q: got %v and %q, want the usage", bad, err, out)
		}
	}
}

// The clone holds only what is committed.
func TestFullGoInstall(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	checkout := strings.TrimSpace(run(t, root, nil, "git", "rev-parse", "--show-toplevel"))
	run(t, clone, nil, "git", "clone", "--quiet", "file://"+checkout, ".")
	// These flags only let it share the build cache with the other tests.
	flags := "GOFLAGS=-trimpath " + strings.TrimSpace(run(t, clone, nil, "go", "env", "GOFLAGS"))
	env := with("GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"), "CGO_ENABLED=0", flags)
	expect(t, run(t, clone, env, "sh", "-ec", manual.Example(t, root+"/README.md", "sh", "go install")+"mkdir smoke && cd smoke\ntestbot init\ntestbot validate"), "is valid")
	use(t, filepath.Join(bin, "testbot"), "") // go install stamps no version of ours
}

func TestFullDockerfile(t *testing.T) {
	dockerfile := string(read(t, root+"/Dockerfile"))
	find := func(text, pattern string) string {
		t.Helper()
		found := regexp.MustCompile("(?m)^" + pattern + "$").FindStringSubmatch(text)
		if found == nil {
			t.Fatalf("the Dockerfile has no line like %s", pattern)
		}
		return found[len(found)-1]
	}
	out := t.TempDir()
	line := strings.ReplaceAll(find(dockerfile, `RUN (.*go build .*)`), "/out/", `"$OUT"/`)
	run(t, root, with("VERSION="+version, "OUT="+out, "GOOS=linux"), "sh", "-c", line)
	binary := filepath.Join(out, "testbot")
	expectStatic(t, binary)
	if runtime.GOOS == "linux" {
		expect(t, run(t, out, []string{}, binary, "--version"), "testbot "+version)
	}

	goVersion := find(string(read(t, root+"/go.mod")), `go (\d+\.\d+).*`)
	find(dockerfile, `FROM golang:`+regexp.QuoteMeta(goVersion)+` AS build`)
	image := dockerfile[strings.LastIndex(dockerfile, "\nFROM "):]
	user := find(image, `USER ([1-9]\d*:[1-9]\d*)`)
	state := find(image, `ENV .*\bNAVI_SMOKE_STATE_DIR=(/\S+).*`)
	find(image, `VOLUME `+state)
	find(image, `COPY --from=build --chown=`+user+` \S+ `+state)
	find(image, `COPY --from=build /etc/ssl/certs/ca-certificates\.crt /etc/ssl/certs/`)
	find(image, `COPY --from=build /out/testbot `+find(image, `ENV PATH=(\S+).*`)+`/testbot`)
	find(image, `WORKDIR /config`)
	find(image, `ENTRYPOINT \["testbot"\]`)
}

func expectStatic(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("the binary is not static: it has %s", segment.Type)
		}
	}
}

// use does what a new user does, in an empty folder and with no secrets.
func use(t *testing.T, binary, version string) {
	t.Helper()
	dir := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	expect(t, run(t, dir, env, binary, "--version"), "testbot "+version)
	expect(t, run(t, dir, env, binary, "init"), "wrote  scenarios.yaml")
	expect(t, run(t, dir, env, binary, "validate"), "scenarios.yaml is valid")
	expect(t, run(t, dir, env, binary, "demo"), "all green")
}

func with(env ...string) []string { return append(os.Environ(), env...) }

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
}
