package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d.Round(time.Second) < time.Minute:
		return d.Round(time.Second).String()
	}
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
}

// measured words a duration, or is empty for one that is not known.
func measured(d time.Duration) string {
	switch {
	case d <= 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return duration(d)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// labelled puts a label before text, unless text is empty.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

// withDetails puts the details that are not empty in brackets after text. With no text, they stand alone.
func withDetails(text string, details ...string) string {
	all := joined("; ", details...)
	if text == "" || all == "" {
		return text + all
	}
	return text + " (" + all + ")"
}
