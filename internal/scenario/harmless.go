package scenario

// Harmless returns a question that shows whether the agent answers at all, and asks it to do nothing.
func Harmless() Scenario {
	return Scenario{
		ID: "check", Title: "Connection check",
		Message:       "This is a connection check. What is 17 times 23? Answer in digits, and use no tools.",
		ReplyContains: []string{"391"},
	}
}
