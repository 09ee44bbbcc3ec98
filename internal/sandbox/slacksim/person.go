package slacksim

// Post types a message, in a thread unless threadTS is empty, and returns its ts. A mention is written <@id>.
func (s *Server) Post(user, channel, threadTS, text string) string {
	defer s.write()()
	return s.post(must(s.channels, channel), Message{User: must(s.users, user).id, ThreadTS: threadTS, Text: escapeStrays(text)}).TS
}

// Edit has the author of a message replace its text.
func (s *Server) Edit(channel, ts, text string) {
	defer s.write()()
	s.edit(must(must(s.channels, channel).byTS, ts), Message{Text: escapeStrays(text)})
}

// React adds a reaction, such as "repeat". If the user has already added it, nothing happens.
func (s *Server) React(user, channel, ts, name string) {
	defer s.write()()
	s.react(must(must(s.channels, channel).byTS, ts), must(s.users, user).id, name, true)
}

// Unreact undoes React.
func (s *Server) Unreact(user, channel, ts, name string) {
	defer s.write()()
	s.react(must(must(s.channels, channel).byTS, ts), must(s.users, user).id, name, false)
}
