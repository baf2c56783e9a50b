package a2a

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// publicCard is for anyone who can connect, so it names no Agent and no Project.
func publicCard(settings config, request *http.Request) *a2a.AgentCard {
	asked := "http://" + request.Host
	if request.TLS != nil {
		asked = "https://" + request.Host
	}
	return &a2a.AgentCard{
		Name: settings.Name, Description: "Coding agents that work on a git repository for enrolled peers.", Version: "1.0.0",
		SupportedInterfaces:  []*a2a.AgentInterface{a2a.NewAgentInterface(cmp.Or(settings.URL, asked), a2a.TransportProtocolJSONRPC)},
		Capabilities:         a2a.AgentCapabilities{Streaming: true, ExtendedAgentCard: true},
		SecuritySchemes:      a2a.NamedSecuritySchemes{"bearer": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "The credential from your enrolment."}},
		SecurityRequirements: a2a.SecurityRequirementsOptions{{"bearer": {}}},
		DefaultInputModes:    []string{textType, jsonType}, DefaultOutputModes: []string{textType, diffType},
		Skills: []a2a.AgentSkill{skill("code", "")},
	}
}

func skill(id, description string) a2a.AgentSkill {
	return a2a.AgentSkill{ID: id, Name: id, Description: cmp.Or(description, "Works on a task, and returns a reply and a diff."), Tags: []string{"code"}}
}

func serveCard(w http.ResponseWriter, request *http.Request, card *a2a.AgentCard) {
	body, _ := json.Marshal(card) // it holds only text
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Cache-Control", "public, max-age=300")
	w.Header().Set("ETag", strconv.Quote(digest(string(body))))
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(body))
}

// GetExtendedAgentCard has a skill for each of the peer's Agents.
func (methods) GetExtendedAgentCard(ctx context.Context, _ *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	peer := visitOf(ctx)
	card := peer.card()
	card.Skills = nil
	for _, name := range peer.Agents {
		agent, err := extension.Call(ctx, op.AgentShow, op.AgentShowInput{Agent: name})
		if err != nil {
			return nil, err
		}
		card.Skills = append(card.Skills, skill(name, agent.Description))
	}
	return card, nil
}
