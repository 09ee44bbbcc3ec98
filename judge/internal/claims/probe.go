package claims

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

// Check proves with one small question that the model is usable.
func (k *Asker) Check(ctx context.Context) error {
	q := question{instructions: checkPrompt, data: "{}", schema: checkSchema}
	_, _, err := ask(ctx, k, q, func(struct{}) error { return nil }) // Any answer that fits the schema will do.
	if err != nil {
		return fmt.Errorf("the judge's model %s is not usable: %w; if that names no remedy, check the provider's API key, judge.model and judge.base_url, "+
			"or set judge.provider to rules to run without judging expect", k.ModelName, err)
	}
	return nil
}

// fullSize is the size in bytes of a question whose results use up their budget, with a long reply and the instructions.
const fullSize = previewBudget + 20_000

// CheckFullSize proves that a question of full size reaches the model whole. Some servers silently
// drop what does not fit their context, and the model would then judge a part of the turn.
func (k *Asker) CheckFullSize(ctx context.Context) error {
	places := []string{"instructions", "start", "middle", "end"}
	var words []string
	for range places {
		words = append(words, "cw-"+strings.ToLower(rand.Text()[:6]))
	}
	var half strings.Builder
	for n := 1; half.Len() < fullSize/2; n++ {
		fmt.Fprintf(&half, "Ticket OPS-%d is open, was last changed %d days ago, and waits for a review. ", 1000+n, n%30)
	}
	data := []string{"Code word: " + words[1], half.String(), "Code word: " + words[2], half.String(), "Code word: " + words[3]}

	type echo struct {
		Words []string `json:"code_words"`
	}
	q := newQuestion(fmt.Sprintf(fullSizePrompt, words[0]), data, fullSizeSchema)
	answer, _, err := ask(ctx, k, q, func(echo) error { return nil })
	const remedy = "give the server a context of 32,768 tokens plus judge.max_tokens (for Ollama, OLLAMA_CONTEXT_LENGTH), or choose another judge.model"
	if err != nil {
		return fmt.Errorf("%s did not show that a question of %d KB arrives whole: %w", k.ModelName, fullSize/1000, err)
	}
	echoed := strings.ToLower(strings.Join(answer.Words, " "))
	for i, place := range places {
		if !strings.Contains(echoed, words[i]) {
			return fmt.Errorf("%s did not see the %s of a question of %d KB, so it would judge a part of a long turn; %s",
				k.ModelName, place, fullSize/1000, remedy)
		}
	}
	return nil
}
