package work

import "time"

// Question is what the agent asked of a person.
type Question struct {
	// Task is the story's key for a question on all of it.
	Task string    `json:"task"`
	Text string    `json:"text"`
	Time time.Time `json:"time,omitzero"`
}

// QuestionHeading starts the comment that holds a question. By it a tracker finds the question again.
const QuestionHeading = "ralph has a question"

// Decision is what a person has said with `ralph tell`.
type Decision struct {
	Story string `json:"story"`
	// Task is empty for a decision on the whole story.
	Task string    `json:"task,omitempty"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
}

// Concerns reports whether the decision bears on a task. The story's own key stands for all of its tasks.
func (d Decision) Concerns(task string) bool {
	return d.Task == "" || d.Task == task || task == d.Story
}

// WayOut is what an answer may hold in place of the work.
type WayOut struct {
	Question string `json:"question,omitempty" jsonschema:"Only for what a person alone can decide. The work waits for the answer, and the other fields are not read."`
}
