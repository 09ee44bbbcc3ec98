package chaos

import (
	"math"
	"net/http"
	"strings"
	"syscall"
	"time"

	"navismoke/internal/sandbox/modelsim"
)

const modelKey = "chaos-" + "model-key-0000"

// modelHook may answer a question about a turn in the model's place.
type modelHook func(modelsim.Answer) (_ modelsim.Answer, struck bool)

// startModel has a model judge that finds no fault but an unasked write, so that the right verdicts are still those of the rules.
func (t *trial) startModel() {
	t.model = modelsim.Start(func(r modelsim.Request) modelsim.Answer {
		answer := modelsim.Agreeable(r)
		answer.Text = strings.ReplaceAll(answer.Text, `"housekeeping"`, `"unasked"`)
		t.mu.Lock()
		hooks := t.modelHooks
		t.mu.Unlock()
		for _, hook := range hooks {
			if !strings.Contains(r.User, `"this_turn"`) {
				break
			}
			if spoilt, struck := hook(answer); struck {
				return spoilt
			}
		}
		return answer
	})
	t.TB.Cleanup(t.model.Close)
	t.Edit("config.yaml", "provider: rules", "provider: openai, model: scripted, base_url: '"+t.model.URL+"/v1'")
	t.Vars["OPENAI_API_KEY"] = modelKey
}

// inJudging is a fault in the model's next answers about a turn.
func inJudging(name string, times int, strike func(*trial, modelsim.Answer) modelsim.Answer) fault {
	return fault{name: name, begin: func(t *trial, b blow) {
		left := times
		t.mu.Lock()
		defer t.mu.Unlock()
		t.modelHooks = append(t.modelHooks, func(answer modelsim.Answer) (modelsim.Answer, bool) {
			if left--; left < 0 {
				return answer, false
			}
			t.count(b)
			return strike(t, answer), true
		})
	}}
}

func stopInJudging(signal syscall.Signal) fault {
	return inJudging(signalNames[signal]+": while the model judges", 1, func(t *trial, _ modelsim.Answer) modelsim.Answer {
		t.todo <- func() { t.signal(signal) }
		return modelsim.Answer{Hang: true}
	})
}

func modelFaults() []fault {
	return []fault{
		inJudging("model: slow", 3, func(_ *trial, answer modelsim.Answer) modelsim.Answer {
			answer.Delay = 2 * time.Second
			return answer
		}),
		inJudging("model: 429", 1, func(*trial, modelsim.Answer) modelsim.Answer {
			return modelsim.Answer{Status: http.StatusTooManyRequests, RetryAfter: "1"}
		}),
		inJudging("model: 503", 1, func(*trial, modelsim.Answer) modelsim.Answer {
			return modelsim.Answer{Status: http.StatusServiceUnavailable}
		}),
	}
}

func modelDown() fault {
	return inJudging("model: refuses the key, and echoes it", math.MaxInt, func(*trial, modelsim.Answer) modelsim.Answer {
		return modelsim.Answer{Status: http.StatusUnauthorized, Text: "invalid key " + modelKey}
	})
}
