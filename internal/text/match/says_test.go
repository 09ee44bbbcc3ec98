package match

import "testing"

func TestSays(t *testing.T) {
	for phrase, texts := range map[string]struct{ yes, no []string }{
		"391": {
			[]string{"391", "It is *391*.", "391...", "391, I think", "(391)", "391ms", "SBX-391", "- 391", "答案是391。", "17×23=391", "~391", "so...391"},
			[]string{"3910", "1391", "1,391", "391.5", "391,5", "-391", "is −391", "0.391", "is .391", "x391", "~391~ 392", "page (https://x.test/391)"},
		},
		"3":            {[]string{"3 tickets"}, []string{"13", "30", "1.3"}},
		"Paris":        {[]string{"PARIS", "_Paris_", "Parisian"}, []string{"comparison"}},
		"assigned":     {[]string{"re-assigned"}, []string{"unassigned"}},
		"comment":      {[]string{"I commented"}, []string{"uncommented"}},
		"SBX-1":        {[]string{"SBX-1."}, []string{"SBX-107"}},
		"東京":           {[]string{"首都は東京です"}, nil},
		"Done":         {[]string{"~Open~ Done", "`~Done~`", "~5 are Done, ~6 not"}, []string{"~Done~ Blocked", "~~Done~~", "~a~ ~is Done~", "it (https://x.test/Done)"}},
		"is done":      {nil, []string{"is ~not~ done"}},
		"x.test":       {[]string{"the page (https://x.test/1)"}, nil},
		"browse/SBX-1": {[]string{"it (https://x.test/browse/SBX-1)"}, []string{"it (https://x.test/browse/SBX-12)"}},
	} {
		for want, texts := range map[bool][]string{true: texts.yes, false: texts.no} {
			for _, text := range texts {
				if Says(text, phrase) != want {
					t.Errorf("Says(%q, %q) is %t", text, phrase, !want)
				}
			}
		}
	}
}
