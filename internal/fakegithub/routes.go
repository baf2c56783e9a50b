package fakegithub

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func fail(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"message":%q}`, message)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, body []byte) {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
		if s.NotModified++; s.pageSize != smallPage { // nothing promises it
			w.Header().Del("Link")
		}
		w.WriteHeader(http.StatusNotModified)
		return
	}
	_, _ = w.Write(body) // to a recorder
}

// page answers with part of a list, within an object when there is a key.
func (s *Server) page(w http.ResponseWriter, r *http.Request, key string, items []*Item) {
	query := r.URL.Query()
	number, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	if items = items[min(len(items), (number-1)*s.pageSize):]; len(items) > s.pageSize {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.Path, query.Encode()))
		items = items[:s.pageSize]
	}
	if key == "" {
		s.answer(w, r, encode(items))
	} else {
		s.answer(w, r, encode(map[string][]*Item{key: items}))
	}
}

func newest(items []*Item) []*Item {
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	return reversed
}

func only(items []*Item, wanted func(*Item) bool) []*Item {
	return slices.DeleteFunc(slices.Clone(items), func(item *Item) bool { return !wanted(item) })
}

func (s *Server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	route := func(pattern string, handle http.HandlerFunc) {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v3/repos/"+Repository, 1), handle)
	}
	s.routeLists(route)
	s.routeNumbered(route)
	route("GET ", func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, encode(s.repository())) })
	route("GET /installation", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":7}`) })
	mux.HandleFunc("POST /api/v3/app/installations/7/access_tokens", func(w http.ResponseWriter, _ *http.Request) {
		s.tokens = append(s.tokens, Token+"-"+rand.Text())
		fmt.Fprintf(w, `{"token":%q,"expires_at":%q}`, s.tokens[len(s.tokens)-1], now().Add(time.Hour).Format(time.RFC3339))
	})
	route("POST /pulls", s.openPull)
	route("GET /actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) { // another origin, as GitHub's storage is
		http.Redirect(w, r, s.storage.URL+"/"+r.PathValue("id"), http.StatusFound)
	})
	return mux
}

func serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		fail(w, http.StatusBadRequest, "the credential came to the storage host")
		return
	}
	const stamp = "2027-01-02T08:00:00.0000000Z "
	fmt.Fprint(w, strings.Repeat(stamp+"compiling\n", 300_000), stamp+"\x1b[31mFAIL TestTotal\x1b[0m\n"+stamp+"##[error]exit code 1\n"+stamp+"Cleaning up\n")
}

func (s *Server) routeLists(route func(string, http.HandlerFunc)) {
	listed := func(pattern, key string, items func(*http.Request) []*Item) {
		route("GET "+pattern, func(w http.ResponseWriter, r *http.Request) { s.page(w, r, key, items(r)) })
	}
	for pattern, list := range map[string]string{"/issues/events": "events", "/issues/comments": "comments", "/pulls/comments": "lines", "/activity": "activity", "/releases": "releases"} {
		listed(pattern, "", func(*http.Request) []*Item { return newest(s.Items[list]) })
	}
	for pattern, list := range map[string]string{"/issues/{n}/comments": "comments", "/pulls/{n}/comments": "lines", "/pulls/{n}/reviews": "reviews"} {
		listed(pattern, "", func(r *http.Request) []*Item {
			return only(s.Items[list], func(c *Item) bool { return path.Base(c.IssueURL+c.PullURL) == r.PathValue("n") })
		})
	}
	listed("/issues", "", func(*http.Request) (all []*Item) {
		for n := len(s.Issues) + len(s.Pulls); n > 0; n-- {
			all = append(all, asIssue(s.numbered(strconv.Itoa(n))))
		}
		return all
	})
	listed("/pulls", "", func(r *http.Request) []*Item {
		head := r.URL.Query().Get("head")
		pulls := only(newest(s.Pulls), func(p *Item) bool { return head == "" || head == "acme:"+p.Head.Ref })
		slices.SortStableFunc(pulls, func(a, b *Item) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
		return pulls
	})
	listed("/actions/runs", "workflow_runs", func(r *http.Request) []*Item {
		return only(newest(s.Items["runs"]), func(run *Item) bool { return strings.HasPrefix(run.HeadSHA, r.URL.Query().Get("head_sha")) })
	})
	listed("/actions/runs/{id}/jobs", "jobs", func(r *http.Request) []*Item {
		return only(s.Items["checks"], func(c *Item) bool { return fmt.Sprint(c.RunID) == r.PathValue("id") })
	})
	listed("/pulls/{n}/reviews/{id}/comments", "", func(r *http.Request) []*Item {
		return only(s.Items["lines"], func(c *Item) bool { return fmt.Sprint(c.ReviewID) == r.PathValue("id") })
	})
	listed("/commits/{ref}/status", "statuses", func(*http.Request) []*Item { return nil })
	listed("/commits/{ref}/check-runs", "check_runs", func(r *http.Request) []*Item {
		commit := cmp.Or(s.branches()[r.PathValue("ref")], r.PathValue("ref"))
		return only(s.Items["checks"], func(c *Item) bool { return c.HeadSHA == commit })
	})
}

func (s *Server) routeNumbered(route func(string, http.HandlerFunc)) {
	on := func(pattern string, handle func(w http.ResponseWriter, r *http.Request, item *Item, input gjson.Result) *Item) {
		route(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // it is in memory
			if item := s.numbered(r.PathValue("n")); item == nil || strings.Contains(pattern, "pulls") && item.Head == nil {
				fail(w, http.StatusNotFound, "Not Found")
			} else if result := handle(w, r, item, gjson.ParseBytes(body)); result != nil {
				s.answer(w, r, encode(result))
			}
		})
	}
	on("GET /issues/{n}", func(_ http.ResponseWriter, _ *http.Request, item *Item, _ gjson.Result) *Item { return asIssue(item) })
	on("GET /pulls/{n}", func(_ http.ResponseWriter, _ *http.Request, p *Item, _ gjson.Result) *Item { return p })
	on("POST /issues/{n}/comments", func(_ http.ResponseWriter, _ *http.Request, item *Item, input gjson.Result) *Item {
		return s.comment(item, "member", input.Get("body").Str)
	})
	on("PATCH /pulls/{n}", func(_ http.ResponseWriter, _ *http.Request, p *Item, input gjson.Result) *Item {
		p.Title, p.Body = cmp.Or(input.Get("title").Str, p.Title), cmp.Or(input.Get("body").Str, p.Body)
		return p
	})
	on("PUT /pulls/{n}/merge", func(w http.ResponseWriter, _ *http.Request, p *Item, input gjson.Result) *Item {
		if input.Get("sha").Str != p.Head.SHA || p.State != "open" || s.merge(p, "member") != nil {
			fail(w, http.StatusConflict, "Pull Request is not mergeable")
			return nil
		}
		return &Item{SHA: p.MergeCommit}
	})
	on("GET /pulls/{n}/files", func(w http.ResponseWriter, r *http.Request, p *Item, _ gjson.Result) *Item {
		var files []*Item
		names, _ := s.git("diff", "--name-only", p.Base.Ref+"..."+p.Head.SHA) // a test then misses its file
		for name := range strings.FieldsSeq(names) {
			patch, _ := s.git("diff", p.Base.Ref+"..."+p.Head.SHA, "--", name)
			files = append(files, &Item{Filename: name, Patch: patch})
		}
		s.page(w, r, "", files)
		return nil
	})
}

// openPull takes a second pull request for one branch, which GitHub would refuse, so that a test sees a repeat.
func (s *Server) openPull(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // it is in memory
	input, tips := gjson.ParseBytes(body), s.branches()
	if tips[input.Get("head").Str] == "" || tips[input.Get("base").Str] == "" {
		fail(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	p := s.newPull(input.Get("head").Str, input.Get("base").Str)
	p.Title, p.Body, p.Draft = input.Get("title").Str, input.Get("body").Str, input.Get("draft").Bool()
	s.answer(w, r, encode(s.open("member", p)))
}

func (s *Server) newPull(head, base string) *Item {
	return &Item{Head: &Item{Ref: head, SHA: s.branches()[head], Repo: s.repository()}, Base: &Item{Ref: base}}
}
