package workbench

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// Result is what one step came to.
type Result struct {
	Name    string           `json:"name"`
	Verdict *op.Verdict      `json:"verdict,omitzero"`
	Status  int              `json:"status,omitzero" jsonschema:"of the answer to a webhook"`
	Events  []op.SourceEvent `json:"events,omitzero" jsonschema:"those that it stored"`
	Error   *op.Error        `json:"error,omitzero"`
	Faults  []string         `json:"faults,omitzero" jsonschema:"how it differs from what the step wants"`
}

// Report is a run of a fixture.
type Report struct {
	Digest string       `json:"digest"`
	Steps  []Result     `json:"steps"`
	Log    []op.LogLine `json:"log"`
}

// Fault returns the first thing that went wrong, or nil.
func (r Report) Fault() error {
	for _, step := range r.Steps {
		if len(step.Faults) == 0 {
			continue
		}
		if step.Error != nil {
			return op.Errorf(step.Error.Code, "%q failed: %s", step.Name, step.Error.Message).Next("correct the extension, or the input")
		}
		return op.Errorf(op.Failed, "%q: %s", step.Name, strings.Join(step.Faults, "; ")).Next("correct the extension, or the input")
	}
	return nil
}

// Run takes a loaded extension through a fixture's steps.
func (w *Workbench) Run(ctx context.Context, loaded op.ExtensionChanged, fixture Fixture) (report Report, err error) {
	if loaded.Lacks != nil {
		return report, loaded.Lacks.Next(`give it with --set KEY=VALUE, or in the "config" or "secrets" of a fixture`)
	}
	report.Digest = loaded.Digest
	var last int64
	for n, step := range fixture.Steps {
		result := Result{Name: cmp.Or(step.Name, "step "+strconv.Itoa(n+1))}
		w.replay.expect(step.Fetches)
		if err := w.perform(ctx, loaded, step, &result); err != nil {
			result.Error = op.AsError(err)
		}
		if result.Events = w.eventsAfter(ctx, loaded.Name, last); len(result.Events) > 0 {
			last = result.Events[len(result.Events)-1].Seq
		}
		result.Faults = append(w.replay.expect(nil), step.Want.differences(result)...)
		report.Steps = append(report.Steps, result)
	}
	for line, err := range w.Client.Stream(ctx, op.ExtensionLogs, op.ExtensionLogsInput{Extension: loaded.ID}) {
		if err != nil {
			return report, err
		}
		report.Log = append(report.Log, line)
	}
	return report, nil
}

func (w *Workbench) perform(ctx context.Context, loaded op.ExtensionChanged, step Step, result *Result) error {
	switch {
	case step.Poll:
		_, err := w.Client.Call(ctx, op.ExtensionPoll, op.ExtensionRef{Extension: loaded.ID})
		return err
	case step.Gate != nil:
		verdict, err := w.Client.Call(ctx, op.ExtensionEvaluate, op.ExtensionEvaluateInput{Extension: loaded.ID, GateInput: *step.Gate})
		if err == nil {
			result.Verdict = &verdict
		}
		return err
	case loaded.URL == "":
		return op.Errorf(op.Invalid, "%s has no listener", loaded.Name)
	}
	hook := step.Webhook
	request, err := http.NewRequestWithContext(ctx, cmp.Or(hook.Method, http.MethodPost), loaded.URL+"/"+strings.TrimPrefix(hook.Path, "/"), bytes.NewReader(hook.bytes()))
	if err != nil {
		return err
	}
	request.Header = headerOf(hook.Headers)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	result.Status = response.StatusCode
	refusedByNode := slices.Contains([]int{http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusTooManyRequests, http.StatusServiceUnavailable}, result.Status)
	if shown, _ := w.Client.Call(ctx, op.ExtensionShow, op.ExtensionRef{Extension: loaded.ID}); shown.Problem != nil && refusedByNode { // a sender is not told the cause
		err = shown.Problem
	}
	return cmp.Or(err, response.Body.Close())
}

func (w *Workbench) eventsAfter(ctx context.Context, source string, last int64) (events []op.SourceEvent) {
	for in := (op.SourceEventsInput{Source: source}); ; {
		page, _ := w.Client.Call(ctx, op.SourceEvents, in) // a gate has no source
		fresh := slices.DeleteFunc(page.Items, func(e op.SourceEvent) bool { return e.Seq <= last })
		events = append(events, fresh...)
		if page.Next == nil || len(fresh) == 0 {
			slices.Reverse(events)
			return events
		}
		in.Cursor = *page.Next
	}
}

func (w Want) differences(got Result) (faults []string) {
	compare := func(what string, checked bool, got, want string) {
		if checked && got != want {
			faults = append(faults, fmt.Sprintf("%s is %q, not %q", what, got, want))
		}
	}
	if got.Error != nil && w.Error == "" {
		return []string{"it failed, and no error was wanted"}
	}
	var ids []string
	for _, event := range got.Events {
		ids = append(ids, event.ID)
	}
	verdict := cmp.Or(got.Verdict, new(op.Verdict))
	compare("the error", true, string(cmp.Or(got.Error, new(op.Error)).Code), string(w.Error))
	compare("fire", w.Fire != nil, strconv.FormatBool(verdict.Fire), strconv.FormatBool(*cmp.Or(w.Fire, new(false))))
	compare("the output", w.Output != nil, verdict.Output, *cmp.Or(w.Output, new("")))
	compare("the status", w.Status != 0, strconv.Itoa(got.Status), strconv.Itoa(w.Status))
	compare("the list of events", w.Events != nil, strings.Join(ids, ", "), strings.Join(w.Events, ", "))
	return faults
}

// replay answers fetches from a step, and reaches no network.
type replay struct {
	mu     sync.Mutex
	due    []Fetch
	faults []string
}

// expect sets the next step's fetches, and returns what was wrong with the last one's.
func (r *replay) expect(fetches []Fetch) (faults []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, unused := range r.due {
		r.faults = append(r.faults, "it did not fetch "+unused.URL)
	}
	faults, r.due, r.faults = r.faults, fetches, nil
	return faults
}

func (r *replay) RoundTrip(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.due) == 0 || r.due[0].URL != request.URL.String() {
		r.faults = append(r.faults, "it fetched "+request.URL.String()+", which is not the next of the step's fetches")
		return nil, fmt.Errorf("the step's fetches have no answer for %s", request.URL)
	}
	fetch := r.due[0]
	r.due = r.due[1:]
	for name, value := range fetch.Sends {
		if sent := request.Header.Get(name); sent != value {
			r.faults = append(r.faults, fmt.Sprintf("the header %s is %q, not %q", name, sent, value))
		}
	}
	return &http.Response{StatusCode: cmp.Or(fetch.Status, http.StatusOK), Header: headerOf(fetch.Headers), Body: io.NopCloser(bytes.NewReader(fetch.bytes()))}, nil
}

func headerOf(named map[string]string) http.Header {
	header := http.Header{}
	for name, value := range named {
		header.Set(name, value)
	}
	return header
}
