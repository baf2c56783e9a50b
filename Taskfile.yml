version: "3"

tasks:
  install:
    desc: Install maia with go install
    cmd: go install ./cmd/maia
  demo:
    desc: Run three tasks with the real Codex and a scripted model
    cmd: scripts/demo
  test:
    desc: Install what the tests need, and run them
    cmd: scripts/test {{.CLI_ARGS}}
  lint:
    desc: Check formatting, types, lint rules and generated files
    cmd: scripts/lint
  bench:
    desc: Measure Maia beside its references
    cmd: scripts/bench {{.CLI_ARGS}}
  release:
    desc: Build the archives and the Debian packages into dist
    cmd: scripts/release {{.CLI_ARGS}}
  generate:
    desc: Write the reference page again
    cmd: go generate ./...
