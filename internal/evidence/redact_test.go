package evidence

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"navismoke/internal/text/secret"
)

func hide(text string) string { return strings.ReplaceAll(text, "hunter2", "[secret: password]") }

// names are the fields that hold an id or a word of Slack's, which no one can write a secret into, or that are never stored.
var names = strings.Fields("ID ParentID ChildID User BotID Stream Source Stdout From FileIDs Meanings Reactions WithdrawnReactions Bystanders")

// filledWith puts text into every other field, so that Redact cannot forget a new one.
func filledWith(text string) (t Turn) {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[string]():
			v.SetString(text)
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				if !slices.Contains(names, v.Type().Field(i).Name) {
					fill(v.Field(i))
				}
			}
		}
	}
	fill(reflect.ValueOf(&t).Elem())
	t.Reply[0].Buttons[0].ID = text
	return t
}

func TestRedactMasksACopy(t *testing.T) {
	raw, want := filledWith("use hunter2"), filledWith("use [secret: password]")
	want.Masked, want.Tree[0].Calls[0].Partial = true, true
	for name, diff := range map[string]string{
		"once":         cmp.Diff(want, raw.Redact(hide)),
		"twice":        cmp.Diff(want, raw.Redact(hide).Redact(hide)),
		"the original": cmp.Diff(filledWith("use hunter2"), raw),
		"no secret":    cmp.Diff(filledWith("hello"), filledWith("hello").Redact(hide)),
		"no evidence":  cmp.Diff(Turn{}, Turn{}.Redact(hide)),
	} {
		if diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestRedactFindsALoneSecretInATree(t *testing.T) {
	turn := filledWith("hello")
	turn.Tree[0].Calls[0].Preview = "hunter2"
	if got := turn.Redact(hide).Tree[0].Calls[0].Preview; got != "[secret: password]" {
		t.Errorf("the preview is %q", got)
	}
}

func TestRedactMasksBeforeItCuts(t *testing.T) {
	for pad := maxReply - 14; pad < maxReply; pad++ {
		got := Turn{Reply: []Message{{Text: strings.Repeat(".", pad) + "hunter2 and more"}}}.Redact(hide)
		if !got.Masked || !got.Cut || strings.Contains(got.ReplyText(), "h") {
			t.Errorf("masked %t, cut %t, ending %q", got.Masked, got.Cut, got.ReplyText()[maxReply-20:])
		}
	}
}

func TestRedactBoundsHugeTexts(t *testing.T) {
	huge := "a" + strings.Repeat("é", 5<<20)
	got := Turn{Reply: []Message{{Text: huge}, {Text: huge}}, Tree: Tree{{Calls: []ToolCall{{Preview: huge}}}}}.Redact(hide)
	if !got.Cut || got.Masked {
		t.Errorf("cut %t, masked %t", got.Cut, got.Masked)
	}
	for limit, text := range map[int]string{maxReply: got.Reply[0].Text, minDetail: got.Reply[1].Text, maxDetail: got.Tree[0].Calls[0].Preview} {
		if len(text) > limit || len(text) < limit-1 || !strings.HasSuffix(text, CutMark) || !utf8.ValidString(text) {
			t.Errorf("want %d valid bytes with the mark, got %d", limit, len(text))
		}
	}
	if diff := cmp.Diff(got, got.Redact(hide)); diff != "" {
		t.Errorf("a second pass changed it:\n%.500s", diff)
	}
}

func TestRedactCutsCardsFilesAndDoubts(t *testing.T) {
	got := filledWith(strings.Repeat("x", 2*maxDetail)).Redact(hide)
	card, file := got.Reply[0].Cards[0], got.Reply[0].Files[0]
	for i, text := range []string{card.Title, card.Status, file.Name, file.Unread, got.Doubts[0]} {
		if !strings.HasSuffix(text, CutMark) {
			t.Errorf("text %d was kept whole, at %d bytes", i, len(text))
		}
	}
}

func TestRedactKeepsEveryCall(t *testing.T) {
	call := ToolCall{Name: "read_page", Status: "ok", Preview: strings.Repeat("x", 20_000)}
	got := Turn{Tree: Tree{{Calls: slices.Repeat([]ToolCall{call}, 1000)}}}.Redact(hide)
	kept, err := json.Marshal(got)
	if n := strings.Count(string(kept), `"name":"read_page","status":"ok"`); err != nil || n != 1000 || len(kept) > 2*maxDetails || got.Cut {
		t.Errorf("%d calls in %d bytes, reply cut %t, %v", n, len(kept), got.Cut, err)
	}
}

func TestRedactRecordsThatASecretWasShown(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("q7Zk", 9)
	for name, c := range map[string]struct {
		turn Turn
		want bool
	}{
		"in the reply":     {Turn{Reply: []Message{{Text: "use " + token}}}, true},
		"one of ours":      {Turn{Reply: []Message{{Text: "use hunter2"}}}, true},
		"on a card":        {Turn{Reply: []Message{{Cards: []Card{{Title: token}}}}}, true},
		"then withdrawn":   {Turn{Reply: []Message{{Text: "Done"}}, Withdrawn: []Message{{Text: token}}}, true},
		"that we had sent": {Turn{Sent: "is " + token + " valid?", Reply: []Message{{Text: token + " is not"}}}, false},
		"only in a result": {Turn{Tree: Tree{{Calls: []ToolCall{{Preview: token}}}}}, false},
	} {
		mask := func(text string) string { return secret.New().Mask(hide(text)) }
		once := c.turn.Redact(mask)
		if twice := once.Redact(mask); once.ShowedSecret != c.want || twice.ShowedSecret != c.want {
			t.Errorf("%s: got %t, then %t", name, once.ShowedSecret, twice.ShowedSecret)
		}
	}
}
