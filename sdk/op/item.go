package op

import "time"

// ItemKind is one word of the vocabulary that every executor reports in.
type ItemKind string

// The kinds of item, each with the fields of Item that it fills.
const (
	PromptItem     ItemKind = "prompt"      // Text
	MessageItem    ItemKind = "message"     // Text
	ReasoningItem  ItemKind = "reasoning"   // Text: a summary
	CommandItem    ItemKind = "command"     // Command, ExitCode; Text is the output
	FileChangeItem ItemKind = "file_change" // Files
	ToolCallItem   ItemKind = "tool_call"   // Tool, Arguments; Text is the result
	QuestionItem   ItemKind = "question"    // Text, Options
	UsageItem      ItemKind = "usage"       // Usage, to be added to the turn's
	ErrorItem      ItemKind = "error"       // Text
)

// Values implements Enum.
func (ItemKind) Values() []string {
	return []string{"prompt", "message", "reasoning", "command", "file_change", "tool_call", "question", "usage", "error"}
}

// Item is one message, command, edit or tool call within a turn.
type Item struct {
	ID        string       `json:"id"`
	Kind      ItemKind     `json:"kind"`
	Text      string       `json:"text,omitzero"`
	Command   string       `json:"command,omitzero"`
	ExitCode  *int         `json:"exit_code,omitzero"`
	Files     []FileChange `json:"files,omitzero"`
	Tool      string       `json:"tool,omitzero"`
	Arguments string       `json:"arguments,omitzero" jsonschema:"the tool's arguments, as text to show"`
	Options   []string     `json:"options,omitzero"`
	Usage     *Usage       `json:"usage,omitzero"`
	Quota     *Quota       `json:"quota,omitzero" jsonschema:"with usage: how much of its account's allowance is used"`
	Failed    bool         `json:"failed,omitzero" jsonschema:"whether the command, edit or call failed or was refused"`
	Truncated bool         `json:"truncated,omitzero" jsonschema:"whether text past the limit was cut from its middle"`
}

// ChangeKind says what happened to a file.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
	Renamed  ChangeKind = "renamed"
)

// FileChange is the change to one file.
type FileChange struct {
	Path      string     `json:"path" jsonschema:"relative to the worktree"`
	Change    ChangeKind `json:"change"`
	From      string     `json:"from,omitzero" jsonschema:"the former path of a renamed file"`
	Additions int        `json:"additions"`
	Deletions int        `json:"deletions"`
	Binary    bool       `json:"binary,omitzero"`
}

// Usage counts tokens, model calls and money.
type Usage struct {
	InputTokens     int64 `json:"input_tokens" jsonschema:"cached ones included"`
	CachedTokens    int64 `json:"cached_tokens"`
	OutputTokens    int64 `json:"output_tokens" jsonschema:"reasoning included"`
	ReasoningTokens int64 `json:"reasoning_tokens"`
	ModelCalls      int64 `json:"model_calls"`
	// An executor sets Cost when its vendor gives a figure, which then covers the turn's tokens so far. The Node sets Unpriced.
	Cost     float64 `json:"cost_usd,omitzero" jsonschema:"of the tokens that have a price"`
	Unpriced int64   `json:"unpriced_tokens,omitzero" jsonschema:"those whose cost is unknown"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		u.InputTokens + v.InputTokens, u.CachedTokens + v.CachedTokens, u.OutputTokens + v.OutputTokens,
		u.ReasoningTokens + v.ReasoningTokens, u.ModelCalls + v.ModelCalls, u.Cost + v.Cost, u.Unpriced + v.Unpriced,
	}
}

// Tokens is everything read and written.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Delta is more text for an item that is not finished: a message, a reasoning summary or a command's output.
type Delta struct {
	Item string   `json:"item"`
	Kind ItemKind `json:"kind"`
	Text string   `json:"text"`
}

// ContentUnavailable stands where content was, once it has been purged or has expired.
const ContentUnavailable = "content_unavailable"

// Record is one step of a Session's timeline. Exactly one of the fields after Turn is set.
// Item, Approval and Ended are stored, and have a cursor. The others are live only.
type Record struct {
	Cursor   int64     `json:"cursor,omitzero" jsonschema:"attach after this value to go on from here"`
	At       time.Time `json:"at,omitzero"`
	Digest   string    `json:"digest,omitzero" jsonschema:"a keyed digest of its content"`
	Bytes    int       `json:"bytes,omitzero" jsonschema:"the size of its content"`
	Content  string    `json:"content,omitzero" jsonschema:"content_unavailable when that is gone; the item then has only its kind"`
	Turn     string    `json:"turn,omitzero" jsonschema:"the ID of the turn"`
	Gap      bool      `json:"gap,omitzero" jsonschema:"retention has removed the records up to this cursor"`
	Item     *Item     `json:"item,omitzero" jsonschema:"a finished item; a turn starts with its prompt"`
	Approval *Approval `json:"approval,omitzero" jsonschema:"a request, when it is made and again when it is settled"`
	Ended    *Turn     `json:"ended,omitzero" jsonschema:"the turn, as it ended"`
	Began    *Item     `json:"began,omitzero" jsonschema:"an item that has started"`
	Delta    *Delta    `json:"delta,omitzero"`
	Resync   bool      `json:"resync,omitzero" jsonschema:"the viewer fell behind and missed live records; no stored record is missed"`
	CaughtUp bool      `json:"caught_up,omitzero" jsonschema:"the stored records are all sent, and what follows is live"`
}
