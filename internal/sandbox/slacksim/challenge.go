package slacksim

// Challenge asks an app's EventsURL to answer url_verification, as Slack does when that URL is saved.
func (s *Server) Challenge(appID string) error {
	unlock := s.read()
	a := s.app(appID)
	unlock()
	if failure := s.verify(a); failure != nil {
		return failure.error
	}
	return nil
}
