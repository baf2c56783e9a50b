package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/connectors"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

type admitInput struct {
	File   string `json:"file" cli:"arg" jsonschema:"the package, or the name of a built-in connector"`
	Digest string `json:"digest,omitzero" jsonschema:"the sha256: digest that the file must have"`
	op.AdmissionTerms
}

type configureInput struct {
	op.ExtensionConfigureInput
	File string `json:"file,omitzero" jsonschema:"a JSONC file that replaces the whole configuration"`
}

// extensionCommands are the operator's.
func extensionCommands() []*Command {
	return []*Command{
		command[op.ExtensionChanged](*op.ExtensionAdmit.Spec, admitExtension),
		command[op.ExtensionChanged](*op.ExtensionConfigure.Spec, configureExtension),
		viewed(op.ExtensionList, view.Extensions),
		viewed(op.ExtensionShow, view.Extension),
		viewed(op.ExtensionLogs, view.LogLine),
		viewed(op.ExtensionEvaluate, view.Verdict),
		viewed(op.ExtensionPoll, view.Fed),
		viewed(op.ExtensionRevoke, view.ExtensionChanged("Narrowed")),
		viewed(op.ExtensionDisable, view.ExtensionEnded("Disabled")),
		viewed(op.ExtensionEnable, view.ExtensionChanged("Enabled")),
		viewed(op.ExtensionRollback, view.ExtensionChanged("Rolled back")),
		viewed(op.ExtensionRemove, view.ExtensionEnded("Removed")),
	}
}

func admitExtension(ctx context.Context, inv *invocation, in admitInput) (err error) {
	admission := inv.admissionHere(in.AdmissionTerms)
	switch {
	case in.Digest != "":
		admission.Digest = in.Digest
		admission.Package, err = readPackage(in.File)
	case slices.ContainsFunc(connectors.All(), func(c extension.BuiltIn) bool { return strings.EqualFold(c.Name, in.File) }):
		admission.BuiltIn = in.File
	default:
		err = op.Errorf(op.BadUsage, "--digest is missing; only a built-in connector has none").
			Next("give the digest that its author published; for your own, `maia extension pack` prints it")
	}
	if err != nil {
		return err
	}
	return relay(ctx, inv, op.ExtensionAdmit, admission, view.ExtensionChanged("Admitted"))
}

func (inv *invocation) admissionHere(terms op.AdmissionTerms) op.ExtensionAdmitInput {
	return op.ExtensionAdmitInput{AdmissionTerms: terms, Folder: inv.here()}
}

// admitBuiltIn admits a built-in connector that a command is about to use, unless that was done before.
func (inv *invocation) admitBuiltIn(ctx context.Context, name string) error {
	_, err := query(ctx, inv, op.ExtensionShow, op.ExtensionRef{Extension: name})
	if !op.Is(err, op.NotFound) || op.AsError(err).Subject == "" || inv.dryRun || inv.confirmStdin {
		return err
	}
	admission := inv.admissionHere(op.AdmissionTerms{})
	admission.BuiltIn = name
	confirmation, err := inv.confirmation(previewer(ctx, inv, op.ExtensionAdmit, admission))
	if op.Is(err, op.ConfirmationRequired) {
		return op.AsError(err).Next("add --yes, or first run `maia extension admit %s`", name)
	} else if err == nil {
		_, err = call(ctx, inv, op.ExtensionAdmit, admission, "", client.WithConfirmation(confirmation))
	}
	return err
}

func readPackage(path string) (content []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		// A buffer that grew would take several times the limit. Pages that are not written cost nothing.
		buffer := bytes.NewBuffer(make([]byte, 0, op.MaxPackageBytes+1+bytes.MinRead))
		_, err = buffer.ReadFrom(io.LimitReader(file, op.MaxPackageBytes+1))
		content = buffer.Bytes()
	}
	switch {
	case err != nil:
		return nil, op.Errorf(op.NotFound, "the package cannot be read: %v", err).Next("name a file that `maia extension pack` made")
	case len(content) > op.MaxPackageBytes:
		return nil, op.Errorf(op.TooLarge, "%s is over the limit of 64 MiB for a package", path).Next("pack a smaller artifact")
	}
	return content, nil
}

func configureExtension(ctx context.Context, inv *invocation, in configureInput) (err error) {
	if in.File == "" && in.Config == nil && in.Set == nil && in.Unset == nil && in.Secret == "" && in.PollSeconds == 0 {
		return usageError("extension configure", "say what to change, with --set, --secret, --file, --unset or --poll-seconds")
	}
	if in.File != "" {
		if in.Config, err = readDocument(in.File); err != nil {
			return err
		}
	}
	if in.Secret != "" {
		if in.Value, err = inv.readSecret("secret", "--secret "+in.Secret); err != nil {
			return err
		}
	}
	if err := inv.admitBuiltIn(ctx, in.Extension); err != nil {
		return err
	}
	return relay(ctx, inv, op.ExtensionConfigure, in.ExtensionConfigureInput, view.ExtensionChanged("Configured"))
}

// readDocument reads a JSONC file whose shape the Node checks.
func readDocument(path string) (document op.JSON, err error) {
	if err = readJSONC(path, &document); err == nil && document == nil {
		err = op.Errorf(op.Invalid, "%s is empty", path).Next("write a JSON object in it")
	}
	return document, err
}
