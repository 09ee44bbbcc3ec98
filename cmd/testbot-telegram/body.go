package main

import (
	"slices"
	"strings"

	"github.com/gotd/td/tg"
)

// readBody returns all the text that m shows. It refuses content that may hold
// more, where a leak would go unseen. A photo passes, as a browser's screenshot is one.
func readBody(m *tg.Message) (string, error) {
	if _, rich := m.GetRichMessage(); rich {
		return "", errUnreadable
	}
	parts := []string{m.Message}
	switch media := m.Media.(type) {
	case nil, *tg.MessageMediaEmpty, *tg.MessageMediaPhoto:
	case *tg.MessageMediaWebPage:
		if page, ok := media.Webpage.(*tg.WebPage); ok {
			parts = append(parts, page.URL, page.Title, page.Description)
		}
	default:
		return "", errUnreadable
	}
	for _, entity := range m.Entities {
		if link, ok := entity.(*tg.MessageEntityTextURL); ok {
			parts = append(parts, link.URL)
		}
	}
	// A quote from this chat is left out: it could be our own prompt.
	if header, ok := m.ReplyTo.(*tg.MessageReplyHeader); ok && parent(m) == noParent {
		parts = append(parts, header.QuoteText)
	}
	parts = append(parts, buttonTexts(m.ReplyMarkup)...)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n"), nil
}

func buttonTexts(markup tg.ReplyMarkupClass) (texts []string) {
	switch markup := markup.(type) {
	case *tg.ReplyKeyboardForceReply:
		texts = append(texts, markup.Placeholder)
	case *tg.ReplyKeyboardMarkup:
		texts = append(texts, markup.Placeholder)
		for _, row := range markup.Rows {
			for _, button := range row.Buttons {
				texts = append(texts, button.Text)
			}
		}
	case *tg.ReplyInlineMarkup:
		for _, row := range markup.Rows {
			for _, button := range row.Buttons {
				texts = append(texts, button.Text, buttonTarget(button.Type))
			}
		}
	}
	return texts
}

// buttonTarget is the address that a button opens, or the text that it copies.
func buttonTarget(kind tg.InlineButtonTypeClass) string {
	switch kind := kind.(type) {
	case interface{ GetURL() string }:
		return kind.GetURL()
	case interface{ GetCopyText() string }:
		return kind.GetCopyText()
	}
	return ""
}
