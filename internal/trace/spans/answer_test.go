package spans

import (
	"slices"
	"testing"
)

func TestTheAnswerIsToldFromSideWork(t *testing.T) {
	// Each of these begins at ten times its id, under one parent.
	call := func(id int, parent uint64, finish string) fake {
		f := modelSpan(uint64(id), parent, ourText).at(10*id, 10*id+5)
		if finish == "500" {
			return f.failing(finish)
		}
		return f.with("gen_ai.response.finish_reasons", []any{finish})
	}
	plain := func(id int, name, finish string) []fake {
		f := agentSpan(uint64(id), 1, name, ourText).at(10*id, 10*id+19)
		if finish == "500" {
			f = f.failing(finish)
		}
		return []fake{f, call(id+1, uint64(id), finish)}
	}
	withTools := func(id int, name, finish string) []fake {
		spans := plain(id, name, finish)
		return []fake{spans[0], spans[1].with("gen_ai.tool.definitions", `[{"name":"search"}]`)}
	}
	type outcome struct{ cut, failed, finding bool }
	cut, failed, finding := outcome{cut: true}, outcome{failed: true}, outcome{finding: true}
	for name, c := range map[string]struct {
		first, second []fake
		want          outcome
	}{
		"a title":                        {withTools(2, "desk", "stop"), plain(4, "titler", "stop"), outcome{}},
		"cut, then a title":              {withTools(2, "desk", "length"), plain(4, "titler", "stop"), cut},
		"filtered, then a title":         {withTools(2, "desk", "content_filter"), plain(4, "titler", "stop"), cut},
		"cut, then a job":                {withTools(2, "desk", "length"), withTools(4, "memory", "stop"), cut},
		"cut with no tools":              {plain(2, "desk", "length"), plain(4, "titler", "stop"), cut},
		"cut, and run again":             {withTools(2, "desk", "length"), withTools(4, "desk", "stop"), outcome{}},
		"failed, then a title":           {withTools(2, "desk", "500"), plain(4, "titler", "stop"), failed},
		"a title agent is cut":           {withTools(2, "desk", "stop"), plain(4, "titler", "length"), finding},
		"a title agent fails":            {withTools(2, "desk", "stop"), plain(4, "titler", "500"), finding},
		"one with no name fails":         {withTools(2, "desk", "stop"), plain(4, "", "500"), finding},
		"a title call is cut":            {withTools(2, "desk", "stop"), []fake{call(4, 1, "length")}, finding},
		"a title call fails":             {withTools(2, "desk", "stop"), []fake{call(4, 1, "500")}, finding},
		"a job fails":                    {withTools(2, "desk", "stop"), withTools(4, "memory", "500"), failed},
		"a guardrail of one token":       {plain(2, "guard", "length"), withTools(4, "desk", "stop"), outcome{}},
		"cut after a guardrail":          {plain(2, "guard", "stop"), withTools(4, "desk", "length"), cut},
		"a router's specialist is cut":   {withTools(2, "router", "tool_calls"), plain(4, "poet", "length"), cut},
		"a router's specialist fails":    {withTools(2, "router", "tool_calls"), plain(4, "poet", "500"), failed},
		"a plain router's specialist is": {plain(2, "router", "stop"), plain(4, "poet", "length"), cut},
	} {
		t.Run(name, func(t *testing.T) {
			var got outcome
			for _, trace := range treeOf(t, slices.Concat([]fake{wrapper(1, 0).at(0, 99)}, c.first, c.second)...) {
				got.cut, got.finding = got.cut || trace.CutOff, got.finding || trace.FailedSteps != nil
				got.failed = got.failed || trace.Error+trace.ModelError != ""
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestTheLastWordsOfSideWorkThatWasCutAreKept(t *testing.T) {
	desk := modelSpan(3, 2, ourText).at(21, 25).with("gen_ai.tool.definitions", `[{"name":"search"}]`)
	for finish, want := range map[string][]string{"stop": nil, "length": {"It has shipped, but you must"}} {
		output := `[{"role":"assistant","finish_reason":"` + finish + `","parts":[{"type":"text","content":"It has shipped, but you must"}]}]`
		writer := modelSpan(4, 1, ourText).at(40, 45).with("gen_ai.output.messages", output)
		root := treeOf(t, wrapper(1, 0).at(0, 99), agentSpan(2, 1, "desk", ourText).at(20, 30), desk, writer).Root()
		if root.CutOff || !slices.Equal(root.CutEndings, want) {
			t.Errorf("%s: got %+v", finish, root)
		}
	}
}
