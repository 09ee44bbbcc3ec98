package slacksim

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// Download is the Method of the Call that fetches a file's url_private, so that it can be counted and given a fault.
const Download = "download"

const (
	maxSnippet   = 1 << 20 // bytes
	previewLines = 5
	previewWidth = 1000 // characters
)

// mimetype is text/plain for text of any language, as in Slack.
func (f File) mimetype() string {
	kind, _, _ := strings.Cut(http.DetectContentType(f.Content), ";")
	if strings.HasPrefix(kind, "text/") {
		return "text/plain"
	}
	return kind
}

func (f File) snippet() bool { return f.mimetype() == "text/plain" && len(f.Content) <= maxSnippet }

// wireFile gives a snippet a preview of its first lines. The rest takes files:read.
func (s *Server) wireFile(f File) object {
	folder, name := "http://"+s.host+"/files-pri/"+TeamID+"-"+f.ID+"/", url.PathEscape(f.Name)
	filetype := strings.TrimPrefix(path.Ext(f.Name), ".")
	if f.mimetype() == "text/plain" && slices.Contains([]string{"", "txt", "log"}, filetype) {
		filetype = "text"
	}
	o := object{
		"id": f.ID, "name": f.Name, "title": f.Title, "user": f.User, "size": len(f.Content),
		"mimetype": f.mimetype(), "filetype": filetype, "mode": "hosted", "is_external": false, "file_access": "visible",
		"url_private": folder + name, "url_private_download": folder + "download/" + name,
	}
	if f.snippet() {
		text := strings.TrimSuffix(string(f.Content), "\n")
		lines := strings.Split(text, "\n")
		preview := head(strings.Join(lines[:min(len(lines), previewLines)], "\n"), previewWidth)
		o["mode"], o["preview"], o["preview_is_truncated"] = "snippet", preview, preview != text
		o["lines"], o["lines_more"] = len(lines), max(0, len(lines)-previewLines)
	}
	return o
}

// visibleFile finds a file that the token's user uploaded, or that was shared in one of their channels.
func (s *Server) visibleFile(t *token, id string) (File, error) {
	if i := slices.IndexFunc(s.files, func(f File) bool { return f.ID == id }); i >= 0 {
		if f, c := s.files[i], s.channels[s.files[i].Channel]; f.User == t.user || c != nil && c.members[t.user] {
			return f, nil
		}
	}
	return File{}, errors.New("file_not_found")
}

func (s *Server) fileInfo(r *request) (object, error) {
	f, err := s.visibleFile(r.token, r.Get("file"))
	if err != nil {
		return nil, err
	}
	file := s.wireFile(f)
	file["shares"] = s.wireShares(f)
	answer := object{"file": file, "comments": []object{}}
	if f.snippet() {
		answer["content"], answer["is_truncated"] = string(f.Content), false
	}
	return answer, nil
}

// serveDownload sends a caller who may not read the file to a sign-in page, which answers 200 with HTML.
func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	f, fault, allowed := s.admitDownload(r)
	if !allowed {
		http.Redirect(w, r, "/signin", http.StatusFound)
		return
	}
	if !stall(r.Context(), fault) {
		panic(http.ErrAbortHandler)
	}
	if fault.refuse(w) {
		return
	}
	w.Header().Set("Content-Type", f.mimetype())
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(f.Content) // a caller that has left is not the simulator's problem
}

func (s *Server) admitDownload(r *http.Request) (f File, fault CallFault, allowed bool) {
	defer s.write()()
	t := s.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	call := Call{Method: Download, Time: time.Now()}
	var err error
	switch {
	case t == nil || t.revoked:
		err = errors.New("invalid_auth")
	case !t.has("files:read"):
		err = missingScope("files:read")
	default:
		f, err = s.visibleFile(t, strings.TrimPrefix(r.PathValue("file"), TeamID+"-"))
	}
	if t != nil {
		call.AppID, call.Token = t.app.id, t.kind
	}
	if err == nil {
		fault = t.app.callHooks.decide(call)
	} else {
		call.Error = err.Error()
	}
	s.logCall(call)
	return f, fault, err == nil
}

func serveSignIn(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, "<!DOCTYPE html><title>Slack</title><h1>Sign in to Sandbox</h1>")
}
