package scenario

import "encoding/json"

// UnmarshalJSON reads a stored scenario. Runs of formats 1 and 2 hold the entries of tools as two lists.
func (s *Scenario) UnmarshalJSON(data []byte) error {
	type fields Scenario
	stored := struct {
		*fields
		Names   []string    `json:"tools"`
		Details []ToolCheck `json:"tool_details"`
	}{fields: (*fields)(s)}
	err := json.Unmarshal(data, &stored)
	for i, name := range stored.Names {
		var check ToolCheck
		if i < len(stored.Details) {
			check = stored.Details[i]
		}
		check.Name = name
		s.Tools = append(s.Tools, check)
	}
	return err
}
