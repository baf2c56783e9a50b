package model

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func toolWith(name string, arguments ...string) string {
	return `{"name":"` + name + `","input_schema":{"properties":{"` + strings.Join(arguments, `":{},"`) + `":{}}}}`
}

func TestMessagesWire(t *testing.T) {
	server := start(t)
	const result = `,{"role":"user","content":[{"type":"tool_result","content":"42"},{"type":"text","text":"<system-reminder>x"}]}`
	for _, c := range []struct{ tool, prompt, after, want string }{
		{toolWith("Read", "file_path"), ";; say a ;; read f", "", `aRead{"file_path":"f"}`},
		{toolWith("read", "filePath"), ";; read f", "", `read{"filePath":"f"}`},
		{toolWith("bash", "command"), ";; read f", "", `bash{"command":"cat 'f'"}`},
		{toolWith("edit", "path", "edits"), `;; edit f "a b" c`, "", `edit{"path":"f","edits":[{"oldText":"a b","newText":"c"}]}`},
		{toolWith("grep", "path"), ";; search a .", "", `grep{"path":".","pattern":"a"}`},
		{toolWith("Bash", "command", "dangerouslyDisableSandbox"), ";; escalate id", "", `Bash{"command":"id","dangerouslyDisableSandbox":true}`},
		{toolWith("s_t"), ";; mcp s t {}", "", `s_t{}`},
		{toolWith("bash"), ";; run ls ;; output", result, "42"},
		{"", ";; fail 500", "", "A scripted title"},
	} {
		answer, err := http.Post(server.URL+"/v1/messages?beta=true", "application/json", strings.NewReader( //nolint:noctx // it answers at once
			`{"system":"Give a title","tools":[`+c.tool+`],"messages":[{"role":"user","content":`+quote(c.prompt)+`}`+c.after+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(answer.Body)
		answer.Body.Close()
		var got strings.Builder
		for _, event := range strings.Split(string(body), "data: ")[1:] {
			got.WriteString(gjson.Get(event, "content_block.name").Str + gjson.Get(event, "delta.text").Str + gjson.Get(event, "delta.partial_json").Str)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %s, want %s", c.prompt, &got, c.want)
		}
	}
}
