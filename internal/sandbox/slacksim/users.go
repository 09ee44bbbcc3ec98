package slacksim

import "errors"

func (s *Server) authTest(r *request) (object, error) {
	t := r.token
	if t.kind == AppToken {
		return object{"app_id": t.app.id, "app_name": t.app.Name}, nil
	}
	answer := object{
		"url": "http://" + s.host + "/", "team": "Sandbox", "team_id": TeamID,
		"user": s.users[t.user].name, "user_id": t.user,
	}
	if t.kind == BotToken {
		answer["bot_id"] = t.botID
	}
	return answer, nil
}

func (s *Server) userInfo(r *request) (object, error) {
	u := s.users[r.Get("user")]
	if u == nil {
		return nil, errors.New("user_not_found")
	}
	return object{"user": u.wire()}, nil
}

func (s *Server) listUsers(r *request) (object, error) {
	ids, next, err := r.pageOfIDs(s.userIDs)
	if err != nil {
		return nil, err
	}
	return paged("members", each(ids, func(id string) object { return s.users[id].wire() }), next), nil
}

func (u *user) wire() object {
	profile := object{"real_name": u.name, "display_name": u.name}
	if u.app != nil {
		profile["bot_id"], profile["api_app_id"] = u.app.bot.botID, u.app.id
	}
	return object{
		"id": u.id, "team_id": TeamID, "name": u.name, "real_name": u.name,
		"deleted": false, "is_bot": u.app != nil, "profile": profile,
	}
}
