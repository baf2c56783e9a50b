package a2a

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

const (
	defaultPage, maxPage = 50, 100
	maxPageWithArtifacts = 10
)

func (methods) ListTasks(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	peer := visitOf(ctx)
	tasks, err := peer.tasks(ctx, label(peerLabel, peer.ID))
	if err != nil {
		return nil, err
	}
	tasks, response, err := pageOf(tasks, request)
	for _, t := range tasks {
		shown := t.brief()
		if request.IncludeArtifacts {
			if shown, err = t.whole(ctx); err != nil {
				return nil, err
			}
		}
		response.Tasks = append(response.Tasks, shown)
	}
	return response, err
}

// position orders tasks by the time of their status, and is a page token as it stands.
func (t task) position() string {
	return fmt.Sprintf("%015d.%s", t.changedAt().UnixMilli(), t.ID)
}

// pageOf returns the tasks of one page, the latest first, and the response that they go in.
func pageOf(tasks []task, request *a2a.ListTasksRequest) ([]task, *a2a.ListTasksResponse, error) {
	if request.PageSize < 0 || request.PageSize > maxPage {
		return nil, nil, refuse(a2a.ErrInvalidParams, "pageSize is from 1 to %d", maxPage)
	}
	if token := request.PageToken; token != "" && !regexp.MustCompile(`^\d{15}\.\w+$`).MatchString(token) {
		return nil, nil, refuse(a2a.ErrInvalidParams, "pageToken is the nextPageToken of the page before")
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return !t.fits(request) })
	response := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, TotalSize: len(tasks), PageSize: cmp.Or(request.PageSize, defaultPage)}
	if request.IncludeArtifacts {
		response.PageSize = min(response.PageSize, maxPageWithArtifacts)
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return request.PageToken != "" && t.position() >= request.PageToken })
	slices.SortFunc(tasks, func(a, b task) int { return cmp.Compare(b.position(), a.position()) })
	if len(tasks) > response.PageSize {
		tasks = tasks[:response.PageSize]
		response.NextPageToken = tasks[len(tasks)-1].position()
	}
	return tasks, response, nil
}

func (t task) fits(request *a2a.ListTasksRequest) bool {
	state, _ := t.state()
	return cmp.Or(request.Status, state) == state &&
		(request.ContextID == "" || request.ContextID == t.TaskInfo().ContextID) &&
		(request.StatusTimestampAfter == nil || !t.changedAt().Before(*request.StatusTimestampAfter))
}
