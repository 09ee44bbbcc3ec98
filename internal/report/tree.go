package report

import (
	"cmp"
	"slices"
	"strings"

	"navismoke/internal/evidence"
	"navismoke/internal/text/inert"
	"navismoke/internal/text/lists"
)

const (
	unnamed = "an unnamed agent"
	// maxIndent stops a very deep tree from drifting further to the right, in bytes.
	maxIndent = 80
)

// branch is an agent, a tool call or a list of steps in a drawn trace tree.
type branch struct {
	Kind, Name, Status string
	// Facts are the rounds and timings; Detail is an agent's task or a tool's result.
	Facts, Arguments, Error, Detail string
	Children                        []*branch
}

// branches arranges a trace tree for drawing. It returns nil for an empty one.
func branches(tree evidence.Tree) *branch {
	asked := map[string]evidence.Delegation{}       // by the child's id
	childless := map[string][]evidence.Delegation{} // by the id of the trace that made them
	dispatches := tree.Dispatches()                 // in the order of the traces and their delegations
	for _, trace := range tree {
		for _, d := range dispatches[:len(trace.Delegations)] {
			if d.Child != nil {
				asked[d.Child.ID] = d.Delegation
			} else {
				childless[trace.ID] = append(childless[trace.ID], d.Delegation)
			}
		}
		dispatches = dispatches[len(trace.Delegations):]
	}
	var root *branch
	placed := map[string]*branch{}
	for _, trace := range tree {
		b := traceBranch(trace, asked[trace.ID], childless[trace.ID])
		if root == nil {
			root, b.Name = b, cmp.Or(trace.Agent, "root")
		} else {
			parent := cmp.Or(placed[trace.ParentID], root)
			parent.Children = append(parent.Children, b)
		}
		placed[trace.ID] = b
	}
	return root
}

func traceBranch(trace evidence.Trace, by evidence.Delegation, childless []evidence.Delegation) *branch {
	b := &branch{
		Kind: "agent", Name: cmp.Or(by.Resolved, trace.Agent, unnamed), Status: cmp.Or(trace.Status, "no status"),
		Facts: joined(", ", count(trace.Rounds, "round"), measured(trace.Duration), tally(trace.Tokens, "tokens"), requested(by)),
		Error: joined("; ", trace.Error, labelled("the last model call failed: ", trace.ModelError)), Detail: labelled("task: ", by.Task),
	}
	var steps []string
	for _, node := range trace.Nodes {
		steps = append(steps, joined(" ", node.Name, measured(node.Duration)))
	}
	if len(steps) > 0 {
		b.Children = append(b.Children, &branch{Kind: "steps", Facts: lists.Some(steps, 12, ", ")})
	}
	for _, call := range trace.Calls {
		b.Children = append(b.Children, &branch{
			Kind: "tool", Name: call.Name, Status: cmp.Or(call.Status, "no status"),
			Facts: joined(", ", string(call.Effect), held(call), labelled("at ", measured(call.Offset))), Arguments: call.Arguments,
			Error: call.Error, Detail: labelled("result: ", call.Preview),
		})
	}
	for _, d := range childless {
		b.Children = append(b.Children, &branch{
			Kind: "agent", Name: cmp.Or(d.Resolved, d.Requested, unnamed), Status: "no child trace",
			Facts: requested(d), Detail: labelled("task: ", d.Task),
		})
	}
	return b
}

func held(call evidence.ToolCall) string {
	if call.Held {
		return "held for approval"
	}
	return ""
}

func requested(d evidence.Delegation) string {
	if d.Resolved == "" || d.Requested == d.Resolved {
		return ""
	}
	return labelled("requested as ", d.Requested)
}

// Broken reports whether the branch should catch the eye. It decides no verdict.
func (b *branch) Broken() bool {
	return b.Error != "" || slices.Contains([]string{"error", "failed", "timeout"}, strings.ToLower(b.Status))
}

// drawTree returns a trace tree as lines, with quote applied to all foreign text.
func drawTree(root *branch, quote func(text string, maxBytes int) string) []string {
	var lines []string
	var draw func(b *branch, first, rest string)
	draw = func(b *branch, first, rest string) {
		name := joined(" ", b.Kind, inert.Line(b.Name, slackShort))
		lines = append(lines, first+quote(name+" — "+joined(", ", b.Status, b.Facts), slackLong))
		stem := "   "
		if len(b.Children) > 0 {
			stem = "│  "
		}
		for _, text := range []string{
			quote(labelled("arguments: ", b.Arguments), slackLong),
			quote(labelled("error: ", b.Error), slackRemark),
			quote(b.Detail, slackShort),
		} {
			if text != "" {
				lines = append(lines, rest+stem+text)
			}
		}
		for i, child := range b.Children {
			fork, below := "├─ ", "│  "
			if i == len(b.Children)-1 {
				fork, below = "└─ ", "   "
			}
			if len(rest) > maxIndent {
				below = ""
			}
			draw(child, rest+fork, rest+below)
		}
	}
	draw(root, "", "")
	return lines
}
