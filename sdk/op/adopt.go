package op

import "time"

// The operations on conversations that the user had outside Maia.
var (
	SessionDiscover = declare[SessionDiscoverInput, Page[Conversation]](Spec{
		Name: "session.discover", Summary: "List the conversations that you had with an agent CLI outside Maia, newest first",
		Kind: Query, Risk: Read, Example: "maia session discover --titles",
	})
	SessionAdopt = declare[SessionAdoptInput, Created](Spec{
		Name: "session.adopt", Summary: "Make a conversation from outside Maia a Session, with its history and its checkout's uncommitted changes",
		Kind: Command, Risk: Reversible, Example: "maia session adopt 01a2d81e",
	})
)

// Conversation is one that an agent CLI keeps in its own folder.
type Conversation struct {
	Executor  string    `json:"executor"`
	Thread    string    `json:"thread" jsonschema:"the vendor's ID for it"`
	Folder    string    `json:"folder" jsonschema:"where it was held"`
	UpdatedAt time.Time `json:"updated_at"`
	Bytes     int64     `json:"bytes"`
	Held      bool      `json:"held" jsonschema:"another client may have it open"`
	Title     string    `json:"title,omitzero" jsonschema:"the start of its first prompt, when that was asked for"`
	File      string    `json:"file" jsonschema:"within the CLI's folder"`
}

// SessionDiscoverInput is the input of session.discover.
type SessionDiscoverInput struct {
	Project string `json:"project,omitzero" cli:"folder" jsonschema:"only those in this repository"`
	All     bool   `json:"all,omitzero" jsonschema:"those of every folder"`
	Titles  bool   `json:"titles,omitzero" jsonschema:"also show the start of each one's first prompt"`
	Paging
	Surroundings
}

// SessionAdoptInput is the input of session.adopt.
type SessionAdoptInput struct {
	Thread     string `json:"thread" cli:"arg" jsonschema:"its ID, or the start of that"`
	Title      string `json:"title,omitzero" jsonschema:"the Session's title (default: from its first prompt)"`
	Connection string `json:"connection,omitzero" jsonschema:"the account to go on with (default: the least used)"`
	Project    string `json:"project,omitzero" jsonschema:"the repository to go on in (default: the one that it was held in)"`
	Clean      bool   `json:"clean,omitzero" jsonschema:"leave out the checkout's uncommitted changes"`
	Surroundings
}

func (in SessionAdoptInput) validate() error { return validateLine("title", in.Title) }
