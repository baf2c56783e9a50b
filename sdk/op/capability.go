package op

// Capability is something that an executor may or may not be able to do. Asking for one that it lacks is refused.
type Capability string

// The capabilities.
const (
	CanResume        Capability = "resume"         // a new activation has the conversation's history
	CanSteer         Capability = "steer"          // takes more text during a turn
	CanAsk           Capability = "questions"      // puts the model's questions to a person
	CanEscalate      Capability = "approvals"      // asks a person before it goes out of bounds
	CanSeeImages     Capability = "images"         // takes images with a prompt
	CanSetEffort     Capability = "effort"         // takes --effort
	CanReportUsage   Capability = "usage"          // reports tokens
	CanPrice         Capability = "cost"           // reports its vendor's own figure for the money
	CanUseMCP        Capability = "mcp"            // gives the model the Project's MCP servers
	CanSearchWeb     Capability = "web_search"     // has a web search that the Project can turn on
	CanRunUnconfined Capability = "host_authority" // runs a Session with host authority
)
