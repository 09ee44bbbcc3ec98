package slackchat

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// maxFileBytes is also Slack's limit for a snippet.
const maxFileBytes = 1 << 20

// Why a file was not read whole. Each becomes an [evidence.File]'s Unread.
var (
	errNotDownloaded = errors.New("it was not downloaded")
	errWithheld      = errors.New("it was deleted, or Slack withholds it")
	errNotOwnFile    = errors.New("someone else uploaded it")
	errNotText       = errors.New("it is not plain text")
	errFileTooLarge  = fmt.Errorf("it is larger than %d MB", maxFileBytes>>20)
	errTooManyFiles  = fmt.Errorf("the files before it already hold %d MB", maxBytesPerRead>>20)
	errNoFileAccess  = errors.New("the app may not read it; add the scope files:read, for the bot and for the user, " +
		"under OAuth & Permissions, and reinstall the app")
	errForeignHost = errors.New("its address is not Slack's, so the token was not sent there")
)

// file is what a message says about one of its files.
type file struct {
	id, owner, address   string
	name, title, altText string
	mimetype             string
	size                 int
	// updated changes when a snippet is edited.
	updated string
	// preview is the start of a snippet, which Slack shows in the message.
	preview    string
	previewCut bool
	// external marks a link to a file that is stored elsewhere, such as a Google document.
	external bool
}

// files returns the message's files. An entry of an unknown shape is a file with no details.
func (r RawMessage) files() []file {
	items := list(r.Files)
	if items == nil && r.Files != nil {
		return []file{{}}
	}
	var files []file
	for _, item := range items {
		o := obj(item)
		files = append(files, file{
			id: str(o["id"]), owner: str(o["user"]), address: cmp.Or(str(o["url_private"]), str(o["url_private_download"])),
			name: str(o["name"]), title: str(o["title"]), altText: str(o["alt_txt"]),
			mimetype: str(o["mimetype"]), size: number(o["size"]), updated: str(o["updated"]),
			preview: str(o["preview"]), previewCut: o["preview_is_truncated"] == true || number(o["lines_more"]) > 0,
			external: o["is_external"] == true,
		})
	}
	return files
}

// number reads an integer, which an event's decoder gives as a float.
func number(v any) int {
	if f, ok := v.(float64); ok {
		return int(f)
	}
	n, _ := strconv.Atoi(str(v))
	return n
}

// read returns the words that the file adds to author's message and, if some
// may be missing, why.
func (f file) read(author string, download func(file) (string, error)) (text, unread string) {
	switch {
	case f.external:
		return "", "" // only a link's preview
	case author != "" && f.owner != "" && f.owner != author:
		return "", errNotOwnFile.Error()
	}
	text, err := f.content(download)
	if err != nil {
		text, unread = f.preview, err.Error()
	}
	return joinLines(f.caption(), text), unread
}

func (f file) content(download func(file) (string, error)) (string, error) {
	switch {
	case f.hasType("image/", "audio/", "video/"):
		return "", nil
	case f.name+f.title+f.address == "":
		return "", errWithheld
	case f.hasType("application/pdf", "application/vnd.", "application/zip"):
		return "", errNotText
	case f.size > maxFileBytes:
		return "", errFileTooLarge
	case f.size > 0 && len(f.preview) == f.size && !f.previewCut:
		return f.preview, nil
	}
	return download(f)
}

// caption is the file's title, unless Slack made that from its name.
func (f file) caption() string {
	if f.title == f.name || f.title == strings.TrimSuffix(f.name, path.Ext(f.name)) {
		return ""
	}
	return f.title
}

func (f file) hasType(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.mimetype, prefix) })
}
