package service

import (
	"fmt"
	"html"
	"strings"
)

// unit signals only the Node, so its executors outlive a restart. Status 65 says that another Node has the home.
// A shell finds the program, since systemd refuses some characters in that one path.
func unit(_ string, argv, env []string, log string) string {
	words := func(texts []string) string {
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`)
		quoted := make([]string, len(texts))
		for i, text := range texts {
			quoted[i] = `"` + escape.Replace(text) + `"`
		}
		return strings.Join(quoted, " ")
	}
	return fmt.Sprintf(`[Unit]
Description=Maia Node

[Service]
ExecStart=%s
Environment=%s
StandardError=append:%s
KillMode=process
OOMPolicy=continue
Restart=on-failure
RestartPreventExitStatus=65

[Install]
WantedBy=default.target
`, words([]string{"/bin/sh", "-c", `exec "$$MAIA_PROGRAM" ` + strings.Join(argv[1:], " ")}), words(append(env, "MAIA_PROGRAM="+argv[0])), strings.NewReplacer("%", "%%", "\n", "").Replace(log))
}

func plist(name string, argv, env []string, log string) string {
	var arguments, variables strings.Builder
	for _, argument := range argv {
		fmt.Fprintf(&arguments, "<string>%s</string>", html.EscapeString(argument))
	}
	for _, variable := range env {
		key, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&variables, "<key>%s</key><string>%s</string>", key, html.EscapeString(value))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>%s</string>
<key>ProgramArguments</key><array>%s</array>
<key>EnvironmentVariables</key><dict>%s</dict>
<key>StandardErrorPath</key><string>%s</string>
<key>LimitLoadToSessionType</key><string>Background</string>
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>Crashed</key><true/></dict>
<key>AbandonProcessGroup</key><true/>
</dict></plist>
`, name, &arguments, &variables, html.EscapeString(log))
}
