package a2a

import (
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// methods implements a2asrv.RequestHandler.
type methods struct {
	*service
	noPush
}

func (methods) GetTask(ctx context.Context, request *a2a.GetTaskRequest) (*a2a.Task, error) {
	t, err := visitOf(ctx).task(ctx, string(request.ID))
	if err != nil {
		return nil, err
	}
	return t.whole(ctx)
}

func (methods) CancelTask(ctx context.Context, request *a2a.CancelTaskRequest) (*a2a.Task, error) {
	t, err := visitOf(ctx).task(ctx, string(request.ID))
	if err == nil && t.end == nil {
		if err = t.cancel(context.WithoutCancel(ctx)); err == nil {
			t, err = reread(ctx, t.ID)
		}
	}
	if err != nil {
		return nil, err
	}
	if t.end != nil && t.end.outcome != cancelled {
		return nil, refuse(a2a.ErrTaskNotCancelable, "the task has ended; read it with GetTask")
	}
	return t.whole(ctx)
}

func (m methods) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	var t task
	var err error
	if request.Config != nil && request.Config.ReturnImmediately {
		t, err = visitOf(ctx).accept(ctx, request)
	} else {
		for t, err = range m.converse(ctx, request) { // the last is the result
		}
	}
	if err != nil {
		return nil, err
	}
	return t.whole(ctx)
}

func (m methods) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return events(ctx, m.converse(ctx, request))
}

func (m methods) SubscribeToTask(ctx context.Context, request *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return events(ctx, m.await(ctx, func() (task, error) {
		t, err := visitOf(ctx).task(ctx, string(request.ID))
		if err == nil && t.end != nil {
			err = refuse(a2a.ErrUnsupportedOperation, "the task has ended; read it with GetTask")
		}
		return t, err
	}))
}

// converse accepts a message, and follows its task until that ends or asks a question.
func (m methods) converse(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[task, error] {
	return func(yield func(task, error) bool) {
		for t, err := range m.await(ctx, func() (task, error) { return visitOf(ctx).accept(ctx, request) }) {
			if !yield(t, err) || t.question != nil {
				return
			}
		}
	}
}

// await follows the task that find returns. It takes its place first, so that a refused request has started nothing.
func (m methods) await(ctx context.Context, find func() (task, error)) iter.Seq2[task, error] {
	return func(yield func(task, error) bool) {
		done, err := visitOf(ctx).beginWaiting()
		if err != nil {
			yield(task{}, err)
			return
		}
		defer done()
		if t, err := find(); err != nil {
			yield(t, err)
		} else {
			m.follow(ctx, t)(yield)
		}
	}
}

// events is a stream as A2A has it: the task, then its updates, with the artifacts before the last.
func events(ctx context.Context, states iter.Seq2[task, error]) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		begun := false
		for t, err := range states {
			var whole *a2a.Task
			if err == nil {
				whole, err = t.whole(ctx)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			news := []a2a.Event{whole}
			if begun {
				news = updates(whole)
			}
			begun = true
			for _, event := range news {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

func updates(t *a2a.Task) (news []a2a.Event) {
	for _, artifact := range t.Artifacts {
		news = append(news, &a2a.TaskArtifactUpdateEvent{TaskID: t.ID, ContextID: t.ContextID, Artifact: artifact, LastChunk: true})
	}
	return append(news, &a2a.TaskStatusUpdateEvent{TaskID: t.ID, ContextID: t.ContextID, Status: t.Status})
}

// noPush refuses push notifications, which would have Maia call a URL that a peer names.
type noPush struct{}

func (noPush) GetTaskPushConfig(context.Context, *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return nil, errNoPush()
}

func (noPush) ListTaskPushConfigs(context.Context, *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return nil, errNoPush()
}

func (noPush) CreateTaskPushConfig(context.Context, *a2a.PushConfig) (*a2a.PushConfig, error) {
	return nil, errNoPush()
}

func (noPush) DeleteTaskPushConfig(context.Context, *a2a.DeleteTaskPushConfigRequest) error {
	return errNoPush()
}
