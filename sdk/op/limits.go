package op

import "time"

// The fixed limits. Past one, the answer is a typed refusal that names it.
const (
	MaxRequestBytes     = 4 << 20
	MaxPromptBytes      = 1 << 20
	MaxNesting          = 64
	MaxVendorFrameBytes = 64 << 20
	MaxQueuedTurns      = 64 // per Session
	MaxTitleRunes       = 200
	MaxCommandIDBytes   = 128
	MaxKeyBytes         = 16 << 10
	MaxAskBytes         = 64 << 10 // a request, or an answer
	MaxWaitingApprovals = 16       // per Session
	MaxSteers           = 64       // per turn
	MaxImageBytes       = 10 << 20
	MaxImages           = 16 // per prompt
	DefaultPageSize     = 50
	MaxPageSize         = 1000

	// MaxItemBytes bounds the text of one item. Longer text loses its middle, and the item says so.
	MaxItemBytes = 1 << 20

	// A viewer that falls this far behind gets a resync in place of the live text it missed.
	MaxViewerRecords = 256
	MaxViewerBytes   = 2 << 20

	MaxInstructionBytes = 32 << 10
	MaxLabels           = 16
	MaxSessionsPerCall  = 32
	MaxAwaited          = 64
	MaxTasks            = 1000
	MaxRetries          = 10
	MaxLeases           = 64 // per Session
	MaxMessageBytes     = 32 << 10
	MaxInboxMessages    = 256 // not yet done
	MaxInboxBytes       = 1 << 20
	MaxDeliveries       = 5 // of one message
	// MaxToolWait is the longest that one call of a model waits.
	MaxToolWait = 50 * time.Minute

	MaxCheckBytes       = 4 << 10
	MaxCheckOutputBytes = 8 << 10 // what an agent is told of a failed check
	DefaultGoalTurns    = 10
	MaxReturns          = 3 // of one merge to its agent
	MaxQueuedPerProject = 10_000
	MaxSteps            = 32 // of a Routine
	// DefaultPatience is how long a person's step waits.
	DefaultPatience = 72 * time.Hour
	MaxWeight       = 16

	MaxPackageBytes        = 64 << 20 // the file, and a module
	MaxProgramBytes        = 256 << 20
	MaxExtensions          = 256
	MaxCallSeconds         = 60
	MaxGateOutputBytes     = 64 << 10
	MaxTools               = 32
	MaxToolResultBytes     = 256 << 10
	DownloadTailBytes      = 1 << 20
	MaxFetchBytes          = 8 << 20
	MaxFetchSeconds        = 30
	MaxStateKeys           = 1024
	MaxStateKeyBytes       = 256
	MaxStateValueBytes     = 64 << 10
	MaxStateBytes          = 4 << 20
	MaxWebhookBytes        = 25 << 20
	MaxPollSeconds         = 7 * 24 * 3600
	MaxEventsPerCall       = 1000
	MaxEventTypes          = 128
	MaxEventBytes          = 1 << 20
	DefaultEventBytes      = 64 << 10
	DefaultEventsPerMinute = 600

	// MinSecretBytes keeps a placeholder key such as "x" from masking ordinary text.
	MinSecretBytes = 8

	ConfirmationLifetime = 2 * time.Minute
)

// Masked stands where a secret was.
const Masked = "[secret]"
