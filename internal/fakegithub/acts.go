package fakegithub

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Do carries out what a person, CI or the network does. BY is a login, which is also its association.
//
//	hook URL                    deliver webhooks there
//	fault 'METHOD PATH' KIND…   the next such requests meet 403, 429, 502, drop or hang
//	remaining COUNT             what is left of the rate limit
//	app FILE                    write a key of the App, and take no other token
//	deny /WORD                  refuse the paths that end so
//	pages SIZE                  the entries of a page
//	expire                      end every token
//	issue BY TITLE              pull BY BRANCH           commit BRANCH FILE TEXT        release BY TAG
//	label NUMBER BY NAME        comment NUMBER BY TEXT   line NUMBER BY TEXT            review NUMBER BY TEXT
//	fail NUMBER BY SUMMARY      merge NUMBER BY          close NUMBER BY
//	chatter NUMBER BY COUNT     drafted NUMBER BY TEXT   workflow NUMBER BY EVENT
func (s *Server) Do(verb string, args ...string) (err error) {
	s.act(func() {
		switch verb {
		case "hook":
			s.hook = args[0]
		case "fault":
			s.faults[args[0]] = append(s.faults[args[0]], args[1:]...)
		case "remaining":
			s.remaining, err = strconv.Atoi(args[0])
		case "app":
			if s.app, err = rsa.GenerateKey(rand.Reader, 2048); err == nil {
				err = os.WriteFile(args[0], pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(s.app)}), 0o600)
			}
			s.tokens = nil
		case "deny":
			s.denied = append(s.denied, args[0])
		case "pages":
			s.pageSize, err = strconv.Atoi(args[0])
		case "expire":
			s.tokens = nil
		case "issue":
			s.open(args[0], &Item{Title: args[1]})
		case "pull":
			s.open(args[0], s.newPull(args[1], "main"))
		case "commit":
			err = s.commit(args[0], args[1], args[2])
		case "release":
			s.announce("release", args[0], Item{Action: "published", Release: s.keep("releases", &Item{Tag: args[1], Author: account(args[0]), PublishedAt: now()})})
		default:
			err = s.doOn(verb, s.numbered(args[0]), args[1], append(args, "")[2])
		}
	})
	return err
}

func (s *Server) doOn(verb string, on *Item, by, text string) error {
	said := &Item{User: account(by), Association: strings.ToUpper(by), Body: text, PullURL: on.URL}
	switch on.UpdatedAt = now(); verb {
	case "label":
		on.Labels = append(on.Labels, &Item{Name: text})
		s.change(on, "labeled", by, &Item{Name: text})
	case "comment":
		s.comment(on, by, text)
	case "line":
		said.Path = "a.txt"
		s.announce("pull_request_review_comment", by, Item{Action: "created", Pull: on, Comment: s.keep("lines", said)})
	case "review":
		said.State, said.SubmittedAt = "CHANGES_REQUESTED", now()
		s.announce("pull_request_review", by, Item{Action: "submitted", Pull: on, Review: s.keep("reviews", said)})
	case "fail":
		check := s.keep("checks", &Item{Name: "test", HeadSHA: on.Head.SHA, Conclusion: "failure", CompletedAt: now(), Output: &Item{Summary: text}, App: &Item{Slug: "github-actions"}})
		delivered := *check
		delivered.Suite = &Item{HeadBranch: on.Head.Ref} // the API's list has no branch
		s.announce("check_run", by, Item{Action: "completed", Check: &delivered})
		check.RunID = s.runWorkflow(on, by, "pull_request").ID
	case "workflow":
		s.runWorkflow(on, by, text)
	case "chatter":
		count, _ := strconv.Atoi(text) // a test then misses them
		for i := range count {
			s.comment(on, by, strconv.Itoa(i))
		}
	case "drafted":
		review := s.keep("reviews", &Item{User: said.User, Association: said.Association, PullURL: on.URL, State: "COMMENTED", SubmittedAt: now()})
		s.keep("lines", said).CreatedAt, said.ReviewID = now().Add(-time.Hour), review.ID
	case "merge":
		return s.merge(on, by)
	case "close":
		on.State = "closed"
		s.change(on, "closed", by, nil)
	default:
		return fmt.Errorf("nobody can %s on GitHub", verb)
	}
	return nil
}

func (s *Server) runWorkflow(on *Item, by, event string) *Item {
	run := &Item{Name: "CI", Event: event, HeadSHA: on.Head.SHA, HeadBranch: on.Head.Ref, Conclusion: "failure", Actor: account(by), HeadRepository: s.repository()}
	s.announce("workflow_run", by, Item{Action: "completed", Run: s.keep("runs", run)})
	return run
}

// commit changes one file on a branch, which starts from main if it is new.
func (s *Server) commit(branch, file, text string) error {
	before := s.branches()
	importer := exec.Command("git", "--git-dir", s.gitDir, "fast-import", "--quiet", "--date-format=now")
	importer.Stdin = strings.NewReader(fmt.Sprintf("commit refs/heads/%s\ncommitter GitHub <fake@maia.invalid> now\ndata 4\nEdit\nfrom %s\nM 644 inline %s\ndata %d\n%s\n",
		branch, cmp.Or(before[branch], before["main"]), file, len(text)+1, text))
	err := importer.Run()
	s.notePushes(before)
	return err
}
