package slacksim

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// File is a completed upload.
type File struct {
	ID, Name, Title string
	User            string
	Channel         string // empty if it was not shared
	ThreadTS        string
	Content         []byte
}

type upload struct {
	File
	received bool
}

// Files returns the completed uploads, oldest first.
func (s *Server) Files() []File {
	defer s.read()()
	return slices.Clone(s.files)
}

func (s *Server) startUpload(r *request) (object, error) {
	size, err := strconv.Atoi(r.Get("length"))
	if err != nil || size <= 0 || r.Get("filename") == "" {
		return nil, errors.New("invalid_arguments")
	}
	if r.Get("snippet_type") != "" && size > maxSnippet {
		return nil, errors.New("snippet_too_large")
	}
	id := s.newID("F")
	s.uploads[id] = &upload{File: File{ID: id, Name: r.Get("filename"), User: r.token.user}}
	return object{"file_id": id, "upload_url": "http://" + s.host + "/upload/" + id}, nil
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	content, err := uploaded(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	defer s.write()()
	u := s.uploads[r.PathValue("file")]
	if u == nil {
		http.NotFound(w, r)
		return
	}
	u.Content, u.received = content, true
}

// uploaded reads the multipart field "file", or else the bare body.
func uploaded(r *http.Request) ([]byte, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return io.ReadAll(r.Body)
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (s *Server) completeUpload(r *request) (object, error) {
	raw, err := r.array("files")
	if err != nil || raw == nil {
		return nil, errors.New("invalid_arguments")
	}
	var c *channel
	if id := r.Get("channel_id"); id != "" {
		if c, err = s.joined(r, id); err != nil {
			return nil, err
		}
	}
	var files []File
	for _, named := range decode(raw) {
		u := s.uploads[str(named, "id")]
		if u == nil || !u.received || u.User != r.token.user {
			return nil, errors.New("file_not_found")
		}
		f := u.File
		f.Title, f.Channel, f.ThreadTS = cmp.Or(str(named, "title"), f.Name), r.Get("channel_id"), r.Get("thread_ts")
		files = append(files, f)
	}
	for _, f := range files {
		delete(s.uploads, f.ID)
	}
	s.files = append(s.files, files...)
	content := r.token.stamp(Message{ThreadTS: r.Get("thread_ts"), Text: escapeStrays(r.Get("initial_comment")), Files: files})
	switch {
	case c == nil:
	case r.token.kind == UserToken:
		s.after(shareDelay, func() { s.share(c, content) })
	default:
		s.share(c, content)
	}
	return object{"files": each(files, s.wireFile)}, nil
}

// shareDelay makes whoever uploads as a person look for the message, since Slack posts it only after it has answered.
const shareDelay = 50 * time.Millisecond

func (s *Server) share(c *channel, content Message) {
	m := s.post(c, content)
	for _, f := range content.Files {
		s.shares[f.ID] = m
	}
}

// wireShares says where a file was posted. It is empty until then.
func (s *Server) wireShares(f File) object {
	m := s.shares[f.ID]
	if m == nil {
		return object{}
	}
	share := object{"ts": m.TS, "channel_name": m.channel.name, "team_id": TeamID, "share_user_id": m.User}
	if m.root != nil {
		share["thread_ts"] = m.root.TS
	}
	visibility := "private"
	if m.channel.public() {
		visibility = "public"
	}
	return object{visibility: object{m.channel.id: []object{share}}}
}
