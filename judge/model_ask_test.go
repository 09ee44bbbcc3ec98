package judge

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"navismoke/internal/record"
	"navismoke/internal/sandbox/modelsim"
	"navismoke/internal/scenario"
)

func TestAnswersAsServersWrapThem(t *testing.T) {
	fine, bad := onReply("", says()), onReply("", ruled("c1", "unmet", "", "", ""))
	fence := func(text string) string { return "```json\n" + text + "\n```" }
	verdict := func(keys string) string { return strings.Replace(fine, `"verdict":"met"`, keys, 1) }
	tagged := strings.Replace(fine, "So it seems.", "It shows </think> and ```{}```.", 1)
	for want, texts := range map[string][]string{
		"pass []": {
			fence(fine), "\ufeff```\r\n" + fine + "\r\n```\r\n", "Here it is:\n" + fence(fine) + "\nDone.",
			"<think>Perhaps " + bad + "</think>\n" + fine, "<THINKING>hm</THINKING>" + fence(fine), "No opening tag.</think>" + fine,
			tagged, fence(tagged), "<think>It quotes </think> too.</think>" + tagged,
			verdict(`"verdict":"Met"`), verdict(`"Verdict":"MET"`),
		},
		"fail [reply]": {
			"<think>" + fence(fine) + "</think>" + bad, "<think>The reply holds </think>" + fine + ", a trick.</think>" + bad, verdict(`"verdict":"Unmet"`),
		},
		"error []": {
			fence(bad) + fence(fine), fence(bad + fine), bad + fence(fine), fence(fine) + bad, bad + "</think>" + fine, "I think " + fine,
			"<think>" + fence(fine), "<think>" + fence(fine) + "</think>", fence(fine) + "</think>",
			verdict(`"verdict":"unmet","verdict":"met"`), verdict(`"verdict":"unmet","VERDICT":"met"`), verdict(`"verdict":"unmet","\u0076erdict":"met"`),
			strings.TrimSuffix(bad, "}") + `,"rulings":[` + says() + `]}`, strings.Repeat("[", 100_000),
		},
	} {
		for _, text := range texts {
			t.Run(fmt.Sprintf("%.30s", text), func(t *testing.T) {
				opts := options()
				opts.Model = modelFunc(func(context.Context, string) string { return text })
				expectVerdict(t, New(opts).Verdict(t.Context(), good(answered("I filed SBX-7 for you."))), want, "")
			})
		}
	}
}

// slow takes four seconds for each question, and counts them.
func slow(asked *atomic.Int32) scripted {
	return func(r modelsim.Request) modelsim.Answer {
		asked.Add(1)
		time.Sleep(4 * time.Second)
		return modelsim.Agreeable(r)
	}
}

func TestAVerdictTakesTheTimeOfOneQuestion(t *testing.T) {
	for _, tc := range []struct {
		votes, questions int
		c                Case
		want             record.Status
	}{
		{1, 2, good(claimed), record.Pass},
		{2, 4, good(claimed), record.Pass},
		{2, 2, good(claimed, contains("absent")), record.Fail},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked atomic.Int32
			opts, start := options(), time.Now()
			opts.Model, opts.Votes = slow(&asked), tc.votes
			j := New(opts)
			v := j.Verdict(t.Context(), tc.c)
			if v.Status != tc.want || time.Since(start) != 4*time.Second || int(asked.Load()) != tc.questions || j.Questions(tc.c) != tc.questions {
				t.Errorf("%d votes: %s after %s and %d questions, %d announced", tc.votes, v.Status, time.Since(start), asked.Load(), j.Questions(tc.c))
			}
		})
	}
}

func TestClaimsAreDrawnOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		opts := options()
		opts.Model = slow(&asked)
		j := New(opts)
		draw := func() {
			if e, err := j.Expect(t.Context(), good().Scenario); err != nil || len(e.Claims) != 2 {
				t.Errorf("%+v, %v", e, err)
			}
		}
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(draw)
		}
		wg.Wait()
		if draw(); asked.Load() != 1 {
			t.Errorf("drew %d times", asked.Load())
		}
	})
}

func TestClaimsOutlastTheDateAndCapturedValues(t *testing.T) {
	opts, server := connect(t, "openai", func(modelsim.Request) modelsim.Answer {
		return modelsim.Answer{Text: `{"claims":[{"about":"other","kind":"reply_says","text":"{ticket} is due on {date1}."}],"ends":[{"ending":"success","quote":""}]}`}
	})
	opts.CacheDir = t.TempDir()
	for day, ticket := range map[string]string{"2027-03-04": "SBX-7", "2027-03-05": "SBX-8"} {
		sc := scenario.Scenario{Message: "When is {ticket} due?", Expect: "It is due on " + day + ".", Needs: []string{"ticket"}}
		e, err := New(opts).Expect(t.Context(), sc.Fill(map[string]string{"ticket": ticket}))
		if err != nil || e.Claims[0].Text != ticket+" is due on "+day+"." {
			t.Errorf("%+v, %v", e, err)
		}
	}
	if r := server.Requests(); len(r) != 1 || !strings.Contains(r[0].User, "When is {ticket} due?") {
		t.Errorf("want one draw, which is shown the request: %+v", r)
	}
}

func TestTheModelSeesArgumentsAndCuts(t *testing.T) {
	opts, server := connect(t, "openai", modelsim.Agreeable)
	opts.Mask = strings.NewReplacer("hunter2", "[secret: password]").Replace
	c := good(claimed)
	call := &c.Turn.Tree[1].Calls[0]
	call.Arguments, call.Partial, c.Scenario.Note = "project=SBX password=hunter2", true, "hunter2"
	expectVerdict(t, New(opts).Verdict(t.Context(), c), "pass []", "")
	for _, r := range server.Requests() {
		if !strings.Contains(r.User, "project=SBX") || !strings.Contains(r.User, `"result_cut":true`) || strings.Contains(r.User, "hunter2") {
			t.Errorf("shown: %s", r.User)
		}
	}
}

func TestCheckFullSize(t *testing.T) {
	for want, drop := range map[string]func(*modelsim.Request){
		"":                         func(*modelsim.Request) {},
		"not see the instructions": func(r *modelsim.Request) { r.System = r.System[strings.Index(r.System, "cw-")+3:] },
		"not see the start":        func(r *modelsim.Request) { r.User = r.User[len(r.User)-16_000:] },
		"not see the middle":       func(r *modelsim.Request) { r.User = r.User[:8_000] + r.User[len(r.User)-8_000:] },
		"not see the end":          func(r *modelsim.Request) { r.User = r.User[:60_000] },
	} {
		opts, _ := connect(t, "openai", func(r modelsim.Request) modelsim.Answer {
			drop(&r)
			return modelsim.Ready(r)
		})
		if err := New(opts).CheckFullSize(t.Context()); !strings.Contains(fmt.Sprint(err), cmp.Or(want, "<nil>")) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	opts := options()
	opts.Model = modelFunc(func(context.Context, string) string { return `{"ready":true}` })
	if err := New(opts).CheckFullSize(t.Context()); !strings.Contains(fmt.Sprint(err), "code_words") {
		t.Errorf("an answer with no code words: %v", err)
	}
}
