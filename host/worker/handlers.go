package worker

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// visit is the worker on one link, which its calls fetch over.
type visit struct {
	*worker
	link *tunnel.Link
}

func (w *worker) handlers(link *tunnel.Link) tunnel.Handlers {
	v, h := visit{w, link}, tunnel.Handlers{tunnel.Plugin: w.joinPlugin}
	step(w, h, tunnel.Replicate, v.replicate)
	step(w, h, tunnel.SetUp, v.setUp)
	step(w, h, tunnel.Check, v.check)
	step(w, h, tunnel.Start, v.start)
	tunnel.Attach.Answer(h, v.attach)
	tunnel.SendFiles.Answer(h, w.sendFiles)
	tunnel.SendConversation.Answer(h, w.sendConversation)
	tunnel.End.Answer(h, w.end)
	tunnel.Leave.Answer(h, func(_ context.Context, saved bool, _ io.Writer) (op.None, error) {
		w.saved.Store(saved)
		w.quit(errReleased)
		return op.None{}, nil
	})
	return h
}

func step[In, Out any](w *worker, h tunnel.Handlers, call tunnel.Call[In, Out], handle func(context.Context, In, io.Writer) (Out, error)) {
	call.Answer(h, func(ctx context.Context, in In, data io.Writer) (out Out, _ error) {
		w.steps.Lock()
		defer w.steps.Unlock()
		if ctx.Err() != nil {
			return out, ctx.Err()
		}
		return handle(ctx, in, data)
	})
}

func (w *worker) job(config projectconfig.Config) machine.Job {
	w.mu.Lock()
	defer w.mu.Unlock()
	return machine.Job{Work: w.work, Config: config, Guard: w.HomeGuard()}
}

func (v visit) setUp(ctx context.Context, in tunnel.Errand, data io.Writer) (*op.Failure, error) {
	job := v.job(in.Config)
	if err := v.fetchCopies(ctx, job); err != nil {
		return nil, err
	}
	job.Config.Copy, v.Setups = nil, machine.NewLane(1, time.Duration(in.Seconds)*time.Second)
	err := v.SetUpJob(ctx, job, runner.Progress{
		Began: func(item op.Item) { _ = writeReport(data, op.Report{Began: &item}) }, // the next write fails too
		Item:  func(item op.Item) error { return writeReport(data, op.Report{Item: &item}) },
	})
	if failure, failed := errors.AsType[*op.Failure](err); failed {
		return failure, nil
	}
	return nil, err
}

func writeReport(to io.Writer, report op.Report) error {
	_, err := to.Write(append(store.Encode(report), '\n'))
	return err
}

func (v visit) check(ctx context.Context, in tunnel.Errand, _ io.Writer) (checked tunnel.Checked, _ error) {
	v.Checks = machine.NewLane(1, time.Duration(in.Seconds)*time.Second)
	checked.Run, checked.Unstarted = v.CheckJob(ctx, v.job(in.Config), in.Command)
	return checked, ctx.Err() // one that was cut off has found nothing
}

func (v visit) attach(ctx context.Context, blobs []op.Blob, _ io.Writer) (images []executor.Image, _ error) {
	for _, blob := range blobs {
		image := executor.Image{Path: filepath.Join(v.folders().Attachments(), machine.BlobName(blob)), MediaType: blob.MediaType}
		err := durable.Fill(image.Path, func(file io.Writer) error {
			_, err := tunnel.FetchImage.Do(ctx, v.link, blob, file)
			return err
		})
		images = append(images, image)
		if err != nil {
			return nil, err
		}
	}
	return images, nil
}
