package op

import (
	"strings"
	"testing"
)

func TestGatewayURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://llm.example.com":            "https://llm.example.com",
		"HTTPS://llm.example.com/v1/":        "https://llm.example.com",
		"https://llm.example.com/team/v1":    "https://llm.example.com/team",
		"http://127.0.0.1:8080/v1":           "http://127.0.0.1:8080",
		"http://[::1]:8080":                  "http://[::1]:8080",
		"http://LocalHost:8080":              "http://LocalHost:8080",
		"http://llm.example.com":             "",
		"http://127.0.0.1.example.com":       "",
		"llm.example.com":                    "",
		"https://me:hunter2@llm.example.com": "",
		"https://llm.example.com?k=hunter2":  "",
	} {
		got, err := GatewayURL(raw)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %q, %v", raw, got, err)
		}
	}
}
