package a2a

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/maiaos/maia/sdk/op"
)

// refuse makes the only kind of error whose words reach a peer.
func refuse(kind error, format string, args ...any) *a2a.Error {
	return a2a.NewError(kind, fmt.Sprintf(format, args...))
}

func overCap(name, format string, args ...any) error {
	return refuse(a2a.ErrServerError, format, args...).WithErrorInfoMeta(map[string]string{"cap": name})
}

func errNoTask() error {
	return refuse(a2a.ErrTaskNotFound, "you have no task with that ID; see ListTasks")
}

func errNoPush() error {
	return refuse(a2a.ErrPushNotificationNotSupported, "no URL is called back; use SubscribeToTask")
}

// discretion keeps the Node's errors, which hold paths and hints for the operator, in the extension's log.
type discretion struct {
	a2asrv.PassthroughCallInterceptor
}

// After implements a2asrv.CallInterceptor.
func (discretion) After(ctx context.Context, call *a2asrv.CallContext, response *a2asrv.Response) error {
	if _, meant := errors.AsType[*a2a.Error](response.Err); meant || response.Err == nil {
		return nil
	}
	cause := op.AsError(response.Err)
	if ctx.Err() == nil {
		log.Printf("%s for the peer %s: %s; %s", call.Method(), visitOf(ctx).Name, cause.Message, cause.Hint)
	}
	switch {
	case cause.Code == op.TooLarge:
		response.Err = refuse(a2a.ErrInvalidParams, "the message is too large; send less")
	case cause.Retryable:
		response.Err = refuse(a2a.ErrServerError, "the server is busy; send the same request again later")
	default:
		response.Err = refuse(a2a.ErrInternalError, "the server could not do that; its operator can find the cause")
	}
	return nil
}
